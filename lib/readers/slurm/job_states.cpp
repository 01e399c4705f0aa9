#include "job_states.h"

#include <algorithm>
#include <iterator>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "outputs.h"

namespace gpuacct::slurm {
namespace {

const std::vector<std::string_view>& job_states() {
  static const std::vector<std::string_view> all = words(
      "BOOT_FAIL BF CANCELLED CA COMPLETED CD COMPLETING CG CONFIGURING CF DEADLINE DL EXPEDITING FAILED F "
      "LAUNCH_FAILED "
      "NODE_FAIL NF OUT_OF_MEMORY OOM PENDING PD POWER_UP_NODE PREEMPTED PR RECONFIG_FAIL REQUEUED RQ REQUEUE_FED RF "
      "REQUEUE_HOLD RH RESIZING RS RESV_DEL_HOLD RD REVOKED RV RUNNING R SIGNALING SI SPECIAL_EXIT SE STAGE_OUT SO "
      "STOPPED ST SUSPENDED S TIMEOUT TO UPDATE_DB");
  return all;
}

}  // namespace

bool is_job_state(std::string_view word) { return std::ranges::count(job_states(), word) > 0; }

std::string_view job_state_in(std::string_view cell) {
  const std::string word = upper(cell);
  if (is_job_state(word)) return cell;
  std::vector<std::string_view> fitting;
  std::ranges::copy_if(job_states(), std::back_inserter(fitting),
                       [&](std::string_view state) { return state.starts_with(word); });
  if (fitting.size() != 1) fail("{} is not the whole state of a job; use '{}'", quote(cell), jobs_command);
  return fitting.front();
}

}  // namespace gpuacct::slurm
