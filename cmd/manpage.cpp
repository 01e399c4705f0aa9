#include "app/command.h"
#include "app/roff.h"

namespace gpuacct::cmd {
namespace {

std::string page(const Arguments& args) {
  if (!args.operands.empty()) fail("manpage takes no operand; for one command, try 'gpuacct COMMAND --help'");
  return man_page();
}

}  // namespace

Command manpage() {
  return {.name = "manpage",
          .summary = "Print the man page",
          .operands = "",
          .description = "Every command with its options and columns, as roff. Installing puts it in place.",
          .examples = {"gpuacct manpage | man -l -"},
          .text = page};
}

}  // namespace gpuacct::cmd
