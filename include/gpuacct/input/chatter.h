#pragma once

#include <string_view>

#include "gpuacct/input/text_file.h"

namespace gpuacct {

/// The data in `text`, a saved command's output within `file`, without the prompts and warnings that stand above or
/// below it. An error message there is refused: the command failed, so whatever data it gave may be partial.
std::string_view without_chatter(const TextFile& file, std::string_view text);

}  // namespace gpuacct
