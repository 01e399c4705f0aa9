#include "overfill.h"

#include <algorithm>
#include <map>
#include <set>

namespace gpuacct::audit {
namespace {

/// Places the floating jobs on their nodes, as fully as possible, while jobs come and go. It is an incremental maximum
/// flow, so a change is cheap where the job's own nodes have room.
class Layout {
 public:
  Layout(std::span<const Bin> bins, std::span<const Floating> floating)
      : floating_(floating), nodes_(bins.size()), groups_(floating.size()) {
    for (std::size_t bin = 0; bin < bins.size(); ++bin) nodes_[bin].spare = bins[bin].room;
  }

  void change_bin(std::size_t bin, std::int64_t amount) {
    nodes_[bin].spare -= amount;
    while (nodes_[bin].spare < 0 && !nodes_[bin].guests.empty()) {
      const auto [group, placed] = nodes_[bin].guests.back();
      place(group, bin, -std::min(placed, -nodes_[bin].spare));
      waiting_.insert(group);
    }
  }

  void change_group(std::size_t group, std::int64_t amount) {
    GroupState& state = groups_[group];
    state.unplaced += amount;
    for (const std::size_t bin : floating_[group].bins) {
      if (state.unplaced < 0) place(group, bin, -std::min(placed(group, bin), -state.unplaced));
    }
    if (state.unplaced > 0) waiting_.insert(group);
  }

  /// Places all that can be placed. Returns the sets of nodes that are then too small, each with by how much.
  std::map<std::vector<std::size_t>, std::int64_t> settle() {
    std::erase_if(waiting_, [&](std::size_t group) { return fit(group); });
    std::map<std::vector<std::size_t>, std::int64_t> lacks;
    for (const std::size_t group : waiting_) {
      search(group);
      std::ranges::sort(reached_);
      lacks[reached_] = lack_on_reached();
    }
    return lacks;
  }

 private:
  static constexpr std::size_t none = SIZE_MAX;

  struct NodeState {
    std::int64_t spare = 0;
    /// The groups that are placed here, each with its amount.
    std::vector<std::pair<std::size_t, std::int64_t>> guests;
    std::size_t search = 0;  ///< The number of the last search that visited it.
    std::size_t from_group = none;
  };
  struct GroupState {
    std::int64_t unplaced = 0;
    std::size_t search = 0;
    std::size_t from_bin = none;
  };

  [[nodiscard]] std::int64_t placed(std::size_t group, std::size_t bin) const {
    const auto& guests = nodes_[bin].guests;
    const auto guest = std::ranges::find_if(guests, [&](const auto& each) { return each.first == group; });
    return guest == guests.end() ? 0 : guest->second;
  }

  /// A negative amount takes that much off the node.
  void place(std::size_t group, std::size_t bin, std::int64_t amount) {
    const std::int64_t sum = placed(group, bin) + amount;
    std::erase_if(nodes_[bin].guests, [&](const auto& guest) { return guest.first == group; });
    if (sum > 0) nodes_[bin].guests.emplace_back(group, sum);
    nodes_[bin].spare -= amount;
    groups_[group].unplaced -= amount;
  }

  /// The nearest node with room: one of the group's own, or of a group that could move aside for it. If there is none,
  /// `reached_` has all that were tried.
  std::size_t search(std::size_t first) {
    reached_.clear();
    queue_.assign(1, first);
    groups_[first].search = ++searches_;
    groups_[first].from_bin = none;
    for (std::size_t next = 0; next < queue_.size(); ++next) {
      for (const std::size_t bin : floating_[queue_[next]].bins) {
        NodeState& node = nodes_[bin];
        if (std::exchange(node.search, searches_) == searches_) continue;
        node.from_group = queue_[next];
        if (node.spare > 0) return bin;
        reached_.push_back(bin);
        for (const auto& [guest, amount] : node.guests) {
          if (std::exchange(groups_[guest].search, searches_) == searches_) continue;
          groups_[guest].from_bin = bin;
          queue_.push_back(guest);
        }
      }
    }
    return none;
  }

  /// False if some of the group is left over.
  bool fit(std::size_t first) {
    for (const std::size_t bin : floating_[first].bins) {
      const std::int64_t amount = std::min(groups_[first].unplaced, nodes_[bin].spare);
      if (amount > 0) place(first, bin, amount);
    }
    while (groups_[first].unplaced > 0) {
      const std::size_t free = search(first);
      if (free == none) return false;
      std::int64_t amount = std::min(groups_[first].unplaced, nodes_[free].spare);
      for (std::size_t group = nodes_[free].from_group; group != first;) {
        const std::size_t left = groups_[group].from_bin;
        amount = std::min(amount, placed(group, left));
        group = nodes_[left].from_group;
      }
      for (std::size_t bin = free; bin != none;) {
        const std::size_t group = nodes_[bin].from_group;
        place(group, bin, amount);
        bin = groups_[group].from_bin;
        if (bin != none) place(group, bin, -amount);
      }
    }
    return true;
  }

  /// After a search that found no room: how much the nodes that it reached are short of.
  [[nodiscard]] std::int64_t lack_on_reached() const {
    const auto is_reached = [&](std::size_t bin) { return nodes_[bin].search == searches_; };
    std::int64_t lack = 0;
    for (const std::size_t bin : reached_) lack -= nodes_[bin].spare;
    for (const std::size_t group : waiting_)
      lack += std::ranges::all_of(floating_[group].bins, is_reached) ? groups_[group].unplaced : 0;
    return lack;
  }

  std::span<const Floating> floating_;
  std::vector<NodeState> nodes_;
  std::vector<GroupState> groups_;
  std::set<std::size_t> waiting_;  ///< The groups that may have something unplaced.
  std::size_t searches_ = 0;
  std::vector<std::size_t> queue_;
  std::vector<std::size_t> reached_;
};

struct Event {
  Instant at;
  std::int64_t amount = 0;
  std::size_t subject = 0;  ///< The index of a bin; the groups are numbered after the bins.
};

/// What a node holds for certain matters only while a floating job is on it.
void add_events(std::size_t bin, const Changes& changes, std::vector<Interval>& stays, std::vector<Event>& events) {
  std::ranges::sort(stays);
  IntervalSet shared;
  for (const Interval when : stays) shared.add(when);
  std::int64_t level = 0;
  auto next = changes.begin();
  for (const Interval when : shared.intervals()) {
    for (; next != changes.end() && next->first <= when.start; ++next) level += next->second;
    if (level != 0) events.push_back({when.start, level, bin});
    for (; next != changes.end() && next->first < when.end; ++next) {
      events.push_back({next->first, next->second, bin});
      level += next->second;
    }
    if (level != 0) events.push_back({when.end, -level, bin});
  }
}

std::vector<Event> events_of(std::span<const Bin> bins, std::span<const Floating> floating) {
  std::vector<Event> events;
  std::vector<std::vector<const Changes*>> visitors(bins.size());
  for (std::size_t group = 0; group < floating.size(); ++group) {
    for (const auto& [at, amount] : floating[group].changes) events.push_back({at, amount, bins.size() + group});
    for (const std::size_t bin : floating[group].bins) visitors[bin].push_back(&floating[group].changes);
  }
  std::vector<Interval> stays;
  for (std::size_t bin = 0; bin < bins.size(); ++bin) {
    if (bins[bin].changes.empty()) continue;
    stays.clear();
    for (const Changes* changes : visitors[bin]) {
      for (auto start = changes->begin(); start != changes->end(); start += 2)
        stays.push_back({start->first, start[1].first});
    }
    add_events(bin, bins[bin].changes, stays, events);
  }
  std::ranges::sort(events, [](const Event& left, const Event& right) { return left.at.epoch < right.at.epoch; });
  return events;
}

}  // namespace

Excess excess_of(const Changes& in_order, std::int64_t room) {
  Excess excess;
  std::int64_t held = 0;
  for (auto change = in_order.begin(); change != in_order.end(); ++change) {
    held += change->second;
    excess.most = std::max(excess.most, held);
    if (held > room) excess.time.add({change->first, change[1].first});
  }
  return excess;
}

std::vector<Overfill> find_overfills(std::span<const Bin> bins, std::span<const Floating> floating) {
  const std::vector<Event> events = events_of(bins, floating);
  Layout layout(bins, floating);
  std::map<std::vector<std::size_t>, Excess> found;
  for (auto event = events.begin(); event != events.end(); ++event) {
    if (event->subject < bins.size()) {
      layout.change_bin(event->subject, event->amount);
    } else {
      layout.change_group(event->subject - bins.size(), event->amount);
    }
    if (event + 1 == events.end() || event[1].at == event->at) continue;
    for (const auto& [full, lack] : layout.settle()) {
      std::int64_t held = lack;
      for (const std::size_t bin : full) held += bins[bin].room;
      Excess& excess = found[full];
      excess.most = std::max(excess.most, held);
      excess.time.add({event->at, event[1].at});
    }
  }
  std::vector<Overfill> overfills;
  overfills.reserve(found.size());
  for (auto& [full, excess] : found) overfills.push_back({full, std::move(excess)});
  return overfills;
}

}  // namespace gpuacct::audit
