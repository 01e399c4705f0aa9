#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "gpuacct/base/interval.h"

/// Whether what is held fits the nodes that it is held on. Amounts are whole numbers, in any one unit.
namespace gpuacct::audit {

/// When holders come and go, and how much they take or leave.
using Changes = std::vector<std::pair<Instant, std::int64_t>>;

inline void add_stay(Changes& changes, Interval when, std::int64_t amount) {
  changes.insert(changes.end(), {{when.start, amount}, {when.end, -amount}});
}

struct Excess {
  std::int64_t most = 0;  ///< The highest sum of the changes.
  IntervalSet time;       ///< When that sum is more than there is room for.
};
Excess excess_of(const Changes& in_order, std::int64_t room);

/// A node, with what is certainly held on it.
struct Bin {
  std::int64_t room = 0;
  Changes changes;  ///< In order.
};

/// The jobs that share one set of nodes, with the cards that could be on any of those nodes.
struct Floating {
  std::vector<std::size_t> bins;
  Changes changes;  ///< As `add_stay` left them.
};

/// Nodes that have too little room together, however their jobs are laid out.
struct Overfill {
  std::vector<std::size_t> bins;
  Excess excess;
};
std::vector<Overfill> find_overfills(std::span<const Bin> bins, std::span<const Floating> floating);

}  // namespace gpuacct::audit
