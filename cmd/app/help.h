#pragma once

#include <string>
#include <string_view>

#include "app/command.h"

namespace gpuacct::cmd {

// What the help and the man page both say.
constexpr std::string_view about_program = "Which GPUs exist, who holds them, and what each project owes.";
constexpr std::string_view about_inputs =
    "An INPUT is a file, a folder, - for standard input, or CLUSTER=PATH. Its kind is recognised by its content, "
    "and it may be gzipped. Saved Prometheus range queries and NERC collector files are read, and so is the output of:";
constexpr std::string_view about_clients =
    "Either kubectl or oc will do. If gpuacct is also installed as kubectl-gpuacct, it runs as 'kubectl "
    "gpuacct' and 'oc gpuacct', and then asks the current context when it is given no input.";
constexpr std::string_view about_exit_status =
    "0 done; 1 the answer is no, as when check finds a problem; 2 a bad command line, configuration or input,"
    " and nothing was written; 3 the result was written, but is incomplete.";

/// `gpuacct hosts [OPTION...] [HOST...]`.
std::string usage_of(const Command& command);
/// `-o, --output FORMAT`.
std::string spelling_of(const Option& option);
/// Its help, with its choices.
std::string meaning_of(const Option& option);

std::string general_help();
std::string help_for(const Command& command);

}  // namespace gpuacct::cmd
