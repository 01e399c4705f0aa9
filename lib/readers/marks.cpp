#include "gpuacct/readers/marks.h"

#include "gpuacct/base/text.h"
#include "gpuacct/base/time.h"

namespace gpuacct {

Marks read_marks(std::optional<std::string_view> keep, std::string_view expires) {
  const auto stamp = parse_timestamp(expires);
  return {keep && lower(*keep) != "false", stamp ? std::optional(TimeZone().instant(*stamp)) : std::nullopt};
}

}  // namespace gpuacct
