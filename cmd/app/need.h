#pragma once

#include <optional>
#include <vector>

#include "app/command.h"
#include "gpuacct/quotas/need.h"

namespace gpuacct::cmd {

/// `--need`, with this help, and `--cpus` and `--memory`.
std::vector<Option> need_options(std::string_view help);
/// Nothing without `--need`.
std::optional<Need> need_in(const Arguments& args);

}  // namespace gpuacct::cmd
