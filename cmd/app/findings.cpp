#include "app/findings.h"

namespace gpuacct::cmd {

Option max_age_option() {
  return {"max-age", "DURATION", "What has held GPUs for longer is a leftover: 36h, 14d; by default max_age"};
}

CheckOptions check_options(const Context& context) {
  const auto given = context.args.get("max-age", parse_duration);
  return {
      .now = context.now, .max_age = given ? given : context.config.max_age, .max_stopped = context.config.max_stopped};
}

bool wants_prose(const Context& context) {
  const Arguments& args = context.args;
  return context.style().format == Format::table && !args.has("output") && !args.has("columns") && !args.has("sort") &&
         !args.has("no-headers");
}

}  // namespace gpuacct::cmd
