#pragma once

#include "app/command.h"

/// Options that many commands share. Context, present.h and history.h act on them.
namespace gpuacct::cmd {

Option split_option();

OptionGroup period_options();
OptionGroup filter_options();
/// For a command on which the other filters would have no effect.
OptionGroup filters_named(const std::vector<std::string_view>& names);
OptionGroup output_options();
OptionGroup input_options();

/// A command's own options, followed by the filters and the output and input options.
std::vector<OptionGroup> with_common_options(std::vector<OptionGroup> own);

}  // namespace gpuacct::cmd
