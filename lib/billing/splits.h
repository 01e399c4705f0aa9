#pragma once

#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "gpuacct/model/cluster.h"

namespace gpuacct {

/// The value that each workload had for one label. A value holds until the next is seen. The first also holds before it
/// was seen, since the label's samples can begin later than the workload's. An earlier or later workload of the same
/// name does not count. The label `user` is the workload's user, unless a pod has such a label.
class Splits {
 public:
  /// With no label, every value is empty.
  Splits(const Cluster& cluster, std::string_view label);

  /// The value, and the instant until which it holds.
  [[nodiscard]] std::pair<Symbol, Instant> at(const Usage& usage, Instant when) const;

 private:
  bool by_user_;
  struct Seen {
    Symbol value;
    Instant until = distant_past;
  };

  std::map<std::pair<std::string_view, Symbol>, std::map<Instant, Seen>> values_;
};

}  // namespace gpuacct
