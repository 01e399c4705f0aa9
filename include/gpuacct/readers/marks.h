#pragma once

#include <optional>
#include <string_view>

#include "gpuacct/base/interval.h"

namespace gpuacct {

/// What an owner's labels, or whatever a platform has in their place, say about cleaning it up.
struct Marks {
  bool keep = false;
  std::optional<Instant> expires;  ///< Nothing also for a date that cannot be read, which refuses no input.
};

/// `keep` is nothing if there is no such mark; any value but `false`, in any letter case, keeps. A date is in UTC.
Marks read_marks(std::optional<std::string_view> keep, std::string_view expires);

}  // namespace gpuacct
