#include "gpuacct/readers/marks.h"

#include "gpuacct/base/format.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/time.h"

namespace gpuacct {

Marks read_marks(std::optional<std::string_view> keep, std::string_view expires) {
  const auto stamp = parse_timestamp(expires);
  return {keep && lower(*keep) != "false", stamp ? std::optional(TimeZone().instant(*stamp)) : std::nullopt,
          std::string(stamp ? "" : expires)};
}

void report_expiry(const Holding& holding, std::string_view key, std::string_view unreadable,
                   std::vector<Finding>& findings) {
  if (unreadable.empty()) return;
  findings.push_back({.check = Symbol("expiry-unreadable"),
                      .subject = holding.project.str() + "/" + holding.id,
                      .message = fmt::format("{} is {}, which is not a date, so this mark on the {} has no effect", key,
                                             quote(unreadable), holding.owner.kind.str()),
                      .fix = fmt::format("write it as {}=YYYY-MM-DD", key),
                      .project = holding.project});
}

}  // namespace gpuacct
