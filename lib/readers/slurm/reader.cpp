#include "reader.h"

#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/input/chatter.h"
#include "outputs.h"

namespace gpuacct::slurm {
namespace {

bool is_record(std::string_view line) { return line.starts_with("NodeName=") || line.starts_with("JobId="); }

/// A table's header. Rows nearly always begin with a digit or in lower case, so most are turned away at once.
bool is_header(std::string_view line) {
  line = trim(line.substr(0, 400));
  if (line.empty() || line.front() < 'A' || line.front() > 'Z' || contains(line, "=")) return false;
  if (begins_limits(line)) return true;
  const auto headings = {"JobID", "JOBID", "NODELIST", "HOSTNAMES"};
  return std::ranges::none_of(line, is_digit) &&
         std::ranges::any_of(headings, [&](const char* name) { return contains(line, name); });
}

/// The length of the first command's output, where several were saved to one file.
std::size_t first_output(const TextFile& file, std::string_view text) {
  const bool has_records = is_record(text);
  std::string_view rest = text;
  take_line(rest);
  for (std::string_view unreleased = rest; !rest.empty();) {
    const std::size_t length = text.size() - rest.size();
    const std::string_view line = take_line(rest);
    if (!line.empty() && !is_digit(line.front()) && (is_header(line) || (!has_records && is_record(line))))
      return length;
    if (unreleased.size() - rest.size() < std::size_t{16} << 20U) continue;
    file.release(unreleased.substr(0, unreleased.size() - rest.size()));
    unreleased = rest;
  }
  return text.size();
}

bool read_text(const TextFile& file, std::string_view text, Intake& intake) {
  if (contains(text.substr(0, 400), "Utilization 2")) fail("sreport has only totals; use \"{}\"", sacct_command);
  if (text.starts_with("PartitionName="))
    fail("partitions share their nodes, so they cannot be added up; use '{}'", nodes_command);
  for (bool first = true; !text.empty(); first = false) {
    const std::string_view output = text.substr(0, first_output(file, text));
    const std::string_view data = without_chatter(file, output);
    const auto reads_it = [&](const auto read) { return read(file, data, intake); };
    try {
      if (!std::ranges::any_of(
              std::array{read_scontrol, read_assoc_mgr, read_sacctmgr, read_squeue, read_sacct, read_sinfo},
              reads_it)) {
        if (first) return false;
        fail("another kind of output begins here; save it on its own");
      }
    } catch (const Error& error) {
      throw error.at_line(file.line_of(output));
    }
    text.remove_prefix(output.size());
  }
  return true;
}

}  // namespace

Reader reader() {
  return {.long_lists = {"nodes", "sinfo", "jobs"},
          .read_document = read_json,
          .read_text = read_text,
          .recipes = {{Platform::slurm, Topic::nodes, nodes_command},
                      {Platform::slurm, Topic::holdings, jobs_command},
                      {Platform::slurm, Topic::quotas, limits_command},
                      {Platform::slurm, Topic::readings, steps_command},
                      {Platform::slurm, Topic::history, sacct_command}},
          .fetch = fetch_outputs};
}

}  // namespace gpuacct::slurm
