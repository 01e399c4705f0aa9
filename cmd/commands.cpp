#include "app/command.h"

namespace gpuacct::cmd {

// Each is defined in the file of its name.
Command inventory();
Command holders();
Command quota_list();
Command check();
Command reclaim();
Command usage();
Command invoice();
Command explain();
Command collect();

const std::vector<Command>& all_commands() {
  static const std::vector<Command> commands{
      inventory(), holders(), quota_list(), check(), reclaim(), usage(), invoice(), explain(), collect(),
  };
  return commands;
}

}  // namespace gpuacct::cmd
