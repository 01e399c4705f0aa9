#include "app/command.h"

namespace gpuacct::cmd {

// Each is defined in the file of its name.
Command inventory();
Command holders();
Command quota_list();
Command quota_why();
Command quota_diff();
Command quota_fit();
Command hosts();
Command hosts_learn();
Command check();
Command reclaim();
Command usage();
Command invoice();
Command explain();
Command balance();
Command statement();
Command audit();
Command collect();
Command top();
Command dashboard();
Command watch();
Command efficiency();
Command mig_price();
Command mig_advise();
Command revenue();
Command init();
Command completion();
Command manpage();

const std::vector<Command>& all_commands() {
  static const std::vector<Command> commands{
      inventory(),   holders(),   quota_list(), quota_why(),  quota_diff(), quota_fit(),  hosts(),
      hosts_learn(), check(),     reclaim(),    usage(),      invoice(),    explain(),    balance(),
      statement(),   audit(),     collect(),    efficiency(), mig_price(),  mig_advise(), revenue(),
      top(),         dashboard(), watch(),      init(),       completion(), manpage(),
  };
  return commands;
}

}  // namespace gpuacct::cmd
