#include "app/findings.h"

namespace gpuacct::cmd {

std::vector<Option> leftover_options() {
  return {{"max-age", "DURATION", "What has held GPUs for longer is a leftover: 36h, 14d; by default max_age"},
          {"max-stopped", "DURATION", "So is a VM that has been stopped for longer; by default max_stopped, or 7d"}};
}

Option idle_for_option() {
  return {"idle-for", "DURATION", "What has been idle for so long is reported; by default 24h, and 0 for never"};
}

Interval readings_needed(const CheckOptions& options) {
  return {options.idle_for ? options.now - *options.idle_for - hour : options.now, options.now};
}

CheckOptions check_options(const Context& context) {
  const auto given = context.args.get("max-age", parse_duration);
  const Seconds idle_for = context.args.get("idle-for", parse_duration).value_or(day);
  return {.now = context.now,
          .max_age = given ? given : context.config.max_age,
          .max_stopped = context.args.get("max-stopped", parse_duration).value_or(context.config.max_stopped),
          .idle_for = idle_for > 0 ? std::optional(idle_for) : std::nullopt};
}

}  // namespace gpuacct::cmd
