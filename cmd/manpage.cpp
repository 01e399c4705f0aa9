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
          .description =
              "Prints every command with its options and columns, in the roff format that man reads. The packages "
              "install it for you.",
          .examples = {"gpuacct manpage | man -l -"},
          .text = page};
}

}  // namespace gpuacct::cmd
