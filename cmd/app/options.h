#pragma once

#include "app/command.h"

/// Options that many commands share. Context, inputs.h and history.h act on them.
namespace gpuacct::cmd {

constexpr std::string_view usual_format = "The format; by default a table, or as the extension of --output-file";

Option split_option();

OptionGroup period_options();
OptionGroup filter_options();
/// `--project`, which is `-n` and `--namespace` too.
Option project_option(std::string_view help, Option::Takes takes);
Option user_option();
Option partition_option();
/// With `-l`, which has this help.
OptionGroup filters_with_labels(std::string_view help);
/// For a command on which the other filters would have no effect.
OptionGroup filters_named(const std::vector<std::string_view>& names);
/// `usual` is the help of -o, and `other_format` one more choice for it.
OptionGroup output_options(std::string_view usual = usual_format, std::string_view other_format = {});
/// --quiet and --allow-incomplete, which are among the output options.
std::vector<Option> message_options();

OptionGroup input_options();
/// The same for a command about the present, whose help leaves out what only history needs.
OptionGroup present_input_options();
/// The options that name a live source.
const std::vector<std::string_view>& source_option_names();
/// For a command that reads only the configuration.
OptionGroup config_options();

/// The group, with these options left out of the help.
OptionGroup hiding(const std::vector<std::string_view>& names, OptionGroup group);
/// The group without these options.
OptionGroup without(const std::vector<std::string_view>& names, OptionGroup group);
/// The group, with more options at its end.
OptionGroup adding(OptionGroup group, const std::vector<Option>& more);

/// A command's own options, followed by the filters and the output and input options.
std::vector<OptionGroup> with_common_options(std::vector<OptionGroup> own);

}  // namespace gpuacct::cmd
