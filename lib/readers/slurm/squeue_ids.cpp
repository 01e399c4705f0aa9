#include "squeue_ids.h"

#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "job.h"
#include "lines.h"
#include "outputs.h"

namespace gpuacct::slurm {
namespace {

constexpr std::string_view id_fills_column =
    "Its id fills its column, so squeue may have cut it. Use 'scontrol -d show job' to get a command.";
constexpr std::string_view id_is_plain_number =
    "squeue's output does not show whether this number also stands for a whole array or heterogeneous job. Use "
    "'scontrol -d show job' to get a command.";

bool begins_with_digit(std::string_view text) { return !text.empty() && is_digit(text.front()); }

}  // namespace

SqueueIds::SqueueIds(const Columns& columns, std::size_t first, const TextFile& file, std::string_view rows)
    : columns_(columns), column_(first) {
  std::vector<std::size_t> candidates;
  for (std::size_t column = first; column < columns.size(); ++column) {
    if (heading_key(columns.heading(column)) == "JOBID") candidates.push_back(column);
  }
  Columns::Cells cells;
  each_row(file, rows, [&](std::string_view line) {
    if (has_full_ids_) return;
    columns.split(line, cells);
    const auto full = std::ranges::find_if(
        candidates, [&](std::size_t column) { return cells[column].find_first_of("_+") != std::string::npos; });
    has_full_ids_ = full != candidates.end();
    if (has_full_ids_) column_ = *full;
  });
}

SqueueIds::Id SqueueIds::read(std::string_view line, const Columns::Cells& cells) const {
  if (!begins_with_digit(cells[column_]))
    fail("{} is not a job id; save the command's output again, unedited", quote(cells[column_]));
  const auto may_be_cut = [&](Columns::Index column) { return column && columns_.may_be_cut(line, cells, *column); };
  const auto has_number = [&](Columns::Index column) { return begins_with_digit(cell(cells, column)); };
  Id id{.text = std::string(cells[column_])};
  bool is_cut = may_be_cut(column_);
  if (!has_full_ids_ && has_number(array_job_) && has_number(array_task_)) {
    id.text = array_id(cell(cells, array_job_), cell(cells, array_task_));
    is_cut = may_be_cut(array_job_) || may_be_cut(array_task_);
  } else if (!has_full_ids_ && has_number(het_job_) && has_number(het_offset_)) {
    id.text = fmt::format("{}+{}", cell(cells, het_job_), cell(cells, het_offset_));
    is_cut = may_be_cut(het_job_) || may_be_cut(het_offset_);
  } else if (!has_full_ids_ && (cell(cells, array_task_) != "N/A" || cell(cells, het_offset_) != "N/A")) {
    id.doubt = id_is_plain_number;
  }
  if (is_cut) id.doubt = id_fills_column;
  return id;
}

void SqueueIds::refuse_if_repeated(const Id& id, std::string_view cluster) {
  if (id.doubt == id_fills_column && !cut_ids_.emplace(cluster, id.text).second)
    fail("two jobs have the id {}, so squeue has cut it to fit its column; use '{}'", quote(id.text), jobs_command);
}

}  // namespace gpuacct::slurm
