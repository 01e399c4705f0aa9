#pragma once

#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "columns.h"
#include "gpuacct/readers/reader.h"

namespace gpuacct::slurm {

/// Works out which job each row of an squeue table is.
///
/// squeue prints two kinds of id under the one heading JOBID. `%i` and `JobArrayID` give `5_2` for a task of an array
/// and `7+1` for a component of a heterogeneous job. `%A` and `JobID` give a plain number for everything, and one task
/// or component has the number of the whole job. `scancel` with that number cancels all the others too.
class SqueueIds {
 public:
  struct Id {
    std::string text;
    std::string_view doubt;  ///< Why it may name other jobs than this row's; empty if it cannot.
  };

  /// `first` is the first JOBID column, and `rows` is the table below its header.
  SqueueIds(const Columns& columns, std::size_t first, const TextFile& file, std::string_view rows);

  [[nodiscard]] Id read(std::string_view line, const Columns::Cells& cells) const;
  /// Fails if two jobs of a cluster have been cut to the same id, since they would count as one.
  void refuse_if_repeated(const Id& id, std::string_view cluster);

 private:
  const Columns& columns_;
  std::size_t column_;
  bool has_full_ids_ = false;  ///< Some row has an id like `5_2` or `7+1`, so a plain number is an ordinary job.
  std::set<std::pair<std::string_view, std::string>> cut_ids_;  ///< Each with its cluster.

  Columns::Index array_job_ = columns_.find({"ARRAY_JOB_ID"});
  Columns::Index array_task_ = columns_.find({"ARRAY_TASK_ID"});
  Columns::Index het_job_ = columns_.find({"HET_JOB_ID"});
  Columns::Index het_offset_ = columns_.find({"HET_JOB_OFFSET"});
};

}  // namespace gpuacct::slurm
