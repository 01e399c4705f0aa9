#include "app/command.h"

namespace gpuacct::cmd {

// Each is defined in the file of its name.
Command inventory();
Command quota_list();
Command usage();
Command invoice();

const std::vector<Command>& all_commands() {
  static const std::vector<Command> commands{
      inventory(),
      quota_list(),
      usage(),
      invoice(),
  };
  return commands;
}

}  // namespace gpuacct::cmd
