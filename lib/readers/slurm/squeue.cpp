#include "columns.h"
#include "gpuacct/base/text.h"
#include "lines.h"
#include "outputs.h"
#include "records.h"

namespace gpuacct::slurm {

bool read_squeue(const TextFile& file, std::string_view text, Intake& intake) {
  // squeue's headings are in capitals; sacct's are only if someone has changed them.
  const std::string_view header = take_line(text);
  if (!contains(header, "JOBID") || contains(header, "ALLOCTRES")) return false;
  const Columns columns(header, "");
  const auto id = columns.find({"JOBID"});
  const auto state = columns.find({"STATE", "ST"});
  const auto nodes = columns.find({"NODELIST", "NODELIST(REASON)"});
  const auto tres = columns.find({"TRES_ALLOC"});
  const auto per_node = columns.find({"TRES_PER_NODE", "GRES"});
  const auto per_job = columns.find({"TRES_PER_JOB"});
  const auto account = columns.find({"ACCOUNT"});
  const auto qos = columns.find({"QOS"});
  const auto user = columns.find({"USER"});
  const auto partition = columns.find({"PARTITION"});
  const auto reason = columns.find({"REASON"});
  const auto started = columns.find({"START_TIME"});
  const auto ended = columns.find({"END_TIME"});
  if (!id || !state || !nodes || (!tres && !per_node)) {
    fail("this squeue output lacks a job's state, nodes or GPUs; use '{}'", jobs_command);
  }
  auto& records = intake.draft<Records>();
  records.topics.mark(Topic::holdings);
  if (!tres) {
    records.topics.notes(Topic::holdings)
        .incomplete({"per-node-requests-only", intake.name()},
                    "{}: it has what jobs asked for on each node, which misses --gpus and --exclusive; use '{}'",
                    intake.name(), jobs_command);
  }
  Columns::Cells cells;
  each_line(file, text, [&](std::string_view line) {
    columns.split(line, cells);
    const bool holds = holds_allocation(cells[*state]);
    for (const auto column : {tres, per_node, per_job, account, holds ? nodes : std::nullopt}) {
      if (!column || !columns.may_be_cut(line, cells, *column)) continue;
      fail("the {} cell {} fills its column, so squeue may have cut it; use '{}'", columns.heading(*column),
           quote(cells[*column]), jobs_command);
    }
    records.add_job(make_job({.id = std::string(cells[*id]),
                              .user = cell(cells, user),
                              .account = cell(cells, account),
                              .state = std::string(cells[*state]),
                              .nodes = cells[*nodes],
                              .tres = cell(cells, tres),
                              .per_node = cell(cells, per_node),
                              .per_job = cell(cells, per_job),
                              .partition = cell(cells, partition),
                              .qos = qos ? std::optional(cells[*qos]) : std::nullopt,
                              .reason = cell(cells, reason),
                              .started = cell(cells, started),
                              .ended = cell(cells, ended)}));
  });
  return true;
}

}  // namespace gpuacct::slurm
