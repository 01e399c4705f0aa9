#include "columns.h"
#include "gpuacct/base/text.h"
#include "job_states.h"
#include "lines.h"
#include "outputs.h"
#include "records.h"
#include "squeue_ids.h"

namespace gpuacct::slurm {

bool read_squeue(const TextFile& file, std::string_view text, Intake& intake) {
  // squeue's headings are in capitals; sacct's are only if someone has changed them.
  const std::string_view header = take_line(text);
  if (!contains(heading_key(header), "JOBID")) return false;
  const Columns columns(header, "");
  const auto own_heading = columns.find({"TRES_ALLOC", "TRES_PER_NODE", "TRES_PER_JOB", "TRES_PER_TASK"});
  if (columns.find({"AllocTRES"}) || !(contains(header, "JOBID") || own_heading)) return false;
  const auto id = columns.find({"JOBID"});
  const auto state = columns.find({"STATE", "ST"});
  const auto nodes = columns.find({"NODELIST", "NODELIST(REASON)"});
  const auto tres = columns.find({"TRES_ALLOC"});
  const auto per_node = columns.find({"TRES_PER_NODE", "GRES"});
  const auto per_job = columns.find({"TRES_PER_JOB"});
  const auto per_task = columns.find({"TRES_PER_TASK"});
  const auto node_count = columns.find({"NODES"});
  const auto cluster = columns.find({"CLUSTER"});
  const auto account = columns.find({"ACCOUNT"});
  const auto qos = columns.find({"QOS"});
  const auto user = columns.find({"USER"});
  const auto partition = columns.find({"PARTITION"});
  const auto reason = columns.find({"REASON"});
  const auto started = columns.find({"START_TIME"});
  const auto ended = columns.find({"END_TIME"});
  const auto job_name = columns.find({"NAME"});
  const auto refuse = [] { fail("this squeue output lacks a job's state, nodes or GPUs; use '{}'", jobs_command); };
  if (!id || !state || (!tres && !per_node && !per_job)) refuse();
  const auto records_of = [&](Symbol name) -> Records& {
    auto& records = intake.draft<Records>(name);
    records.topics.mark(Topic::holdings);
    return records;
  };
  if (trim(text).empty()) records_of({});
  SqueueIds ids(columns, *id, file, text);
  Columns::Cells cells;
  each_row(file, text, [&](std::string_view line) {
    columns.split(line, cells);
    const SqueueIds::Id job = ids.read(line, cells);
    const std::string_view whole_state = job_state_in(cells[*state]);
    const bool holds = holds_allocation(whole_state);
    if (holds && !nodes) refuse();
    if (holds) ids.refuse_if_repeated(job, cell(cells, cluster));
    for (const auto column : {tres, per_node, per_job, per_task, account, holds ? nodes : std::nullopt}) {
      if (!column || !columns.may_be_cut(line, cells, *column)) continue;
      fail("the {} cell {} fills its column, so squeue may have cut it; use '{}'", columns.heading(*column),
           quote(cells[*column]), jobs_command);
    }
    Records& records = records_of(cluster_in(cell(cells, cluster)));
    // A waiting job has no allocation yet, so its total request is exact.
    const bool is_exact = !holds && (contains(cell(cells, per_job), "gpu") ||
                                     (contains(cell(cells, per_node), "gpu") && cell(cells, node_count) == "1"));
    if (!tres && !is_exact) {
      records.topics.notes(Topic::holdings)
          .incomplete({"per-node-requests-only", intake.name()},
                      "{}: it has what jobs asked for{}, which misses {} and --exclusive; use '{}'", intake.name(),
                      per_node ? " on each node" : "", per_node ? "--gpus" : "--gres", jobs_command);
    }
    records.add_job(make_job({.id = job.text,
                              .id_doubt = job.doubt,
                              .cluster = cluster_in(cell(cells, cluster)).str(),
                              .user = cell(cells, user),
                              .account = cell(cells, account),
                              .state = std::string(whole_state),
                              .nodes = cell(cells, nodes),
                              .tres = cell(cells, tres),
                              .per_node = cell(cells, per_node),
                              .per_job = cell(cells, per_job),
                              .per_task = cell(cells, per_task),
                              .partition = cell(cells, partition),
                              .qos = qos ? std::optional(cells[*qos]) : std::nullopt,
                              .reason = cell(cells, reason),
                              .started = cell(cells, started),
                              .ended = cell(cells, ended),
                              .name = cell(cells, job_name)}));
  });
  return true;
}

}  // namespace gpuacct::slurm
