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
          .summary = "Print the tab completion script for bash or zsh",
          .operands = "bash|zsh",
          .description =
              "The script completes commands, options, choices, columns and files. The packages install it for you.",
          .examples = {"source <(gpuacct completion bash)", "gpuacct completion zsh >~/.zfunc/_gpuacct"},
          .text = script};
}

}  // namespace gpuacct::cmd
