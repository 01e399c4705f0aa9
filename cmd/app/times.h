#pragma once

#include <string_view>

#include "gpuacct/base/time.h"

namespace gpuacct::cmd {

/// A time as people type it: a date or time; `now`; `today` or `yesterday`, for the start of that day in `zone`; or a
/// time ago, as `7d`, `7 days ago` or sacct's `now-7days`. A day ago is always 24 hours.
Instant parse_typed_time(std::string_view text, Instant now, const TimeZone& zone);

}  // namespace gpuacct::cmd
