#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "gpuacct/base/interval.h"

namespace gpuacct::slurm {

/// sacct lists jobs in the order of their submission. The second line of a job's name can be made to look like a row,
/// and then stands right below that job whatever its own id and times are.
class RowOrder {
 public:
  void add(std::string_view id, Instant submitted) {
    if (submitted < last_.submitted || last_.submitted < before_.submitted) look_back({id, submitted});
    before_ = last_;
    last_ = {id, submitted};
  }

  /// The ids of rows that do not belong where they stand. None if the rows are in some other order.
  [[nodiscard]] std::vector<std::string_view> intruders() const {
    return steps_back_ <= intruders_.size() ? intruders_ : std::vector<std::string_view>();
  }

 private:
  struct Row {
    std::string_view id;
    Instant submitted = distant_past;
  };

  void look_back(Row next);

  Row before_;
  Row last_;
  std::size_t steps_back_ = 0;
  std::vector<std::string_view> intruders_;
};

}  // namespace gpuacct::slurm
