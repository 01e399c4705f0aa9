#pragma once

#include <optional>
#include <string_view>

#include "gpuacct/base/error.h"

namespace gpuacct {

/// The line and cause of the first syntax error in `text`. The fast parser knows neither, so this runs after it fails.
std::optional<Error> find_json_error(std::string_view text);

}  // namespace gpuacct
