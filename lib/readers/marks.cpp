#include "gpuacct/readers/marks.h"

#include <algorithm>

#include "gpuacct/base/format.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/time.h"

namespace gpuacct {

void Marks::add(const Marks& other) {
  keep = keep || other.keep;
  if (other.expires) expires = std::min(*other.expires, expires.value_or(*other.expires));
  if (unreadable.empty()) unreadable = other.unreadable;
}

Marks read_marks(std::optional<std::string_view> keep, std::string_view expires) {
  const auto stamp = parse_timestamp(expires);
  return {keep && lower(*keep) != "false", stamp ? std::optional(TimeZone().instant(*stamp)) : std::nullopt,
          std::string(stamp ? "" : expires)};
}

Finding unreadable_expiry(Symbol project, std::string_view name, Symbol kind, std::string_view key,
                          std::string_view text) {
  return {.check = Symbol("expiry-unreadable"),
          .subject = fmt::format("{}/{}", project.str(), name),
          .message = fmt::format("{} is {}, which is not a date, so this mark on the {} has no effect", key,
                                 quote(text), kind.str()),
          .fix = fmt::format("write it as {}=YYYY-MM-DD", key),
          .project = project};
}

void report_expiry(const Holding& holding, std::string_view key, std::string_view unreadable,
                   std::vector<Finding>& findings) {
  if (!unreadable.empty())
    findings.push_back(unreadable_expiry(holding.project, holding.id, holding.owner.kind, key, unreadable));
}

}  // namespace gpuacct
