#include "app/completions.h"

#include "app/command.h"

namespace gpuacct::cmd {
namespace {

std::string script(const Arguments& args) {
  const std::string shell = args.operands.size() == 1 ? args.operands.front() : "";
  if (shell != "bash" && shell != "zsh") fail("name one shell: 'gpuacct completion bash' or 'gpuacct completion zsh'");
  return shell == "bash" ? bash_completion() : zsh_completion();
}

}  // namespace

Command completion() {
  return {.name = "completion",
          .summary = "Print the script that completes commands in a shell",
          .operands = "bash|zsh",
          .description = "It completes commands, options, choices, columns and files. Installing puts it in place.",
          .examples = {"source <(gpuacct completion bash)", "gpuacct completion zsh >~/.zfunc/_gpuacct"},
          .text = script};
}

}  // namespace gpuacct::cmd
