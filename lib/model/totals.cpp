#include "gpuacct/model/totals.h"

namespace gpuacct {

std::string_view totals_command(Platform platform) {
  if (platform != Platform::slurm) return {};
  return "SLURM_TIME_FORMAT=%s sreport -P -t Seconds -T gres/gpu,gres/shard,gres/mps cluster AccountUtilizationByUser "
         "Start=FROM End=UNTIL";
}

}  // namespace gpuacct
