#include "app/need.h"

namespace gpuacct::cmd {

std::vector<Option> need_options(std::string_view help) {
  return {{"need", "GPUS", help}, {"cpus", "N", "The job's CPUs"}, {"memory", "SIZE", "The job's memory, such as 64G"}};
}

std::optional<Need> need_in(const Arguments& args) {
  std::optional<Need> need = args.get("need", parse_need);
  if (!need && (args.has("cpus") || args.has("memory")))
    fail("--cpus and --memory go with --need, as in --need h100:8");
  if (!need) return need;
  need->cpus = args.get("cpus", parse_cpus).value_or(0);
  need->memory = args.get("memory", parse_memory).value_or(0);
  return need;
}

}  // namespace gpuacct::cmd
