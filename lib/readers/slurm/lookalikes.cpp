#include "lookalikes.h"

#include <algorithm>
#include <string>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "job_states.h"
#include "outputs.h"

namespace gpuacct::slurm {
namespace {

/// `41`, `27_3`, `27_[1-9]`, `15+0` or `41.batch`.
bool is_job_id(std::string_view text) { return all_digits(text.substr(0, text.find_first_of("_+."))); }

/// A row of sacct or squeue. Its id would pass for sinfo's number of nodes.
bool is_row_of_job(std::string_view line) {
  std::string spaced(line);
  std::ranges::replace_if(spaced, [](char c) { return contains("|,;#", {&c, 1}); }, ' ');
  const std::vector<std::string_view> cells = words(spaced);
  const auto is_telling = [](std::string_view cell) {
    return is_job_state(cell) || cell.starts_with("cpu=") || cell.starts_with("gres/gpu") ||
           cell.starts_with("gres:gpu");
  };
  return cells.size() > 2 && is_job_id(cells.front()) && std::ranges::any_of(cells, is_telling);
}

/// slurm.conf and gres.conf have lines that begin like scontrol's records, and name their counts otherwise.
bool is_configuration(std::string_view text) {
  if (!text.starts_with("NodeName=") && !text.starts_with('#') && !text.starts_with("ClusterName=") &&
      !text.starts_with("SlurmctldHost=") && !text.starts_with("AutoDetect=") && !text.starts_with("Name=gpu"))
    return false;
  if (contains(text, "CPUTot=") || contains(text, "CfgTRES=")) return false;
  const auto signs = {" CPUs=", " File=/dev/", "SlurmctldHost=", "AutoDetect=", "NodeName=DEFAULT"};
  return std::ranges::any_of(signs, [&](const char* sign) { return contains(text, sign); }) ||
         (text.starts_with("NodeName=") && contains(before(text, " "), "["));
}

}  // namespace

void refuse_lookalike(std::string_view text) {
  const std::string_view start = text.substr(0, 65536);
  std::string_view rest = start;
  const std::string_view first = trim(take_line(rest));
  if (first.starts_with("PartitionName="))
    fail("partitions share their nodes, so they cannot be added up; use '{}'", nodes_command);
  if (is_configuration(start))
    fail("this is Slurm's configuration, which says neither what is up nor what is in use; use '{}'", nodes_command);
  if (is_row_of_job(first)) {
    fail(
        "these rows of sacct or squeue have no header, so nothing says which column is which; leave out -n, -h or "
        "--noheader, or put the names of the columns above them");
  }
  if (first.starts_with("CLUSTER: ") && contains(text, "\nCLUSTER: "))
    fail("it has a table for each of several clusters; save each on its own, and give it as CLUSTER=PATH");
  if (contains(first, "RawUsage") && contains(first, "Account"))
    fail("sshare's usage decays and is weighted, so it does not give GPU time; use \"{}\"", sacct_command);
  if (first.starts_with("Job ID: ") && contains(start, "CPU Efficiency"))
    fail("seff's report has neither GPUs nor times of day; use \"{}\"", steps_command);
}

}  // namespace gpuacct::slurm
