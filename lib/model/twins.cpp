#include "gpuacct/model/twins.h"

#include <algorithm>
#include <iterator>
#include <tuple>

#include "gpuacct/base/error.h"

namespace gpuacct {
namespace {

using Prints = std::vector<std::size_t>;

/// True if more than half of the smaller list is in the other. Two real clusters can share a few names, such as a
/// monitoring pod on wrk-0.
bool mostly_equal(Prints left, Prints right) {
  std::ranges::sort(left);
  std::ranges::sort(right);
  Prints shared;
  std::ranges::set_intersection(left, right, std::back_inserter(shared));
  return shared.size() * 2 > std::min(left.size(), right.size());
}

/// A workload on its nodes for some time. That is all that two kinds of history have in common.
struct Stay {
  std::size_t print;
  Interval when;
  bool has_gpus;

  friend auto operator<=>(const Stay&, const Stay&) = default;
};

/// The stays that overlap `time`, sorted and not clipped to it.
std::vector<Stay> stays_in(const Cluster& cluster, const IntervalSet& time) {
  std::vector<Stay> stays;
  for (const Usage& usage : cluster.history.usage) {
    if (time.overlap(usage.when) == 0) continue;
    stays.push_back({hash_of(usage.workload.hash(), usage.project.id(), usage.nodes.id()), usage.when,
                     !usage.request->claims.empty()});
  }
  std::ranges::sort(stays);
  return stays;
}

/// The time from the cluster's first usage to its last.
Interval time_in_use(const Cluster& cluster) {
  Interval hull = no_time;
  for (const Usage& usage : cluster.history.usage) hull.widen(usage.when);
  return hull;
}

/// Calls `visit` with each pair of stays that are the same workload at the same time.
template <typename Visit>
void each_shared(const std::vector<Stay>& left, const std::vector<Stay>& right, const Visit& visit) {
  for (auto one = left.begin(), other = right.begin(); one != left.end() && other != right.end();) {
    if (one->print == other->print && one->when.overlaps(other->when)) visit(*one, *other);
    std::tie(one->print, one->when.end) < std::tie(other->print, other->when.end) ? ++one : ++other;
  }
}

/// Two copies of one run start at the same time, unless the later was cut where its cluster's data begins, or was read
/// in another time zone. Starts from samples can be one step apart; those from accounting cannot.
bool may_be_copies(Interval one, Interval other, const Cluster& of_later) {
  const Instant later = std::max(one.start, other.start);
  if (of_later.history.coverage.contains(later) && !of_later.history.coverage.contains(later - hour)) return true;
  if (!traits_of(of_later.platform).has_accounting) return later - std::min(one.start, other.start) <= hour;
  return one.start == other.start || one.end == other.end || one.length() == other.length();
}

/// True if the clusters share more than half of the smaller one's workload time. Only GPU workloads are compared if
/// both have some, since one input may have been saved without the others.
bool share_history(const Cluster& left, const Cluster& right) {
  // A file can claim far more time than it shows, and a job can reach out of the time that its file covers.
  const IntervalSet in_use(time_in_use(left).clip(time_in_use(right)));
  const IntervalSet both = in_use.intersection(left.history.coverage).intersection(right.history.coverage);
  const bool exact = traits_of(left.platform).has_accounting;
  std::vector<Stay> ours = stays_in(left, exact ? in_use : both);
  std::vector<Stay> theirs = stays_in(right, exact ? in_use : both);
  if (std::ranges::any_of(ours, &Stay::has_gpus) && std::ranges::any_of(theirs, &Stay::has_gpus)) {
    for (auto* const stays : {&ours, &theirs}) std::erase_if(*stays, [](const Stay& stay) { return !stay.has_gpus; });
  }
  const auto total = [&](const std::vector<Stay>& stays) {
    Seconds sum = 0;
    for (const Stay& stay : stays) sum += both.overlap(stay.when);
    return sum;
  };
  Seconds shared = 0;
  bool same_start = false;
  each_shared(ours, theirs, [&](const Stay& one, const Stay& other) {
    if (!may_be_copies(one.when, other.when, one.when.start > other.when.start ? left : right)) return;
    shared += both.overlap(one.when.clip(other.when));
    same_start = same_start || one.when.start == other.when.start;
  });
  // The same job number with the same start second cannot be chance. The same pod name and first sample can be.
  return (same_start && exact) || shared * 2 > std::min(total(ours), total(theirs));
}

template <typename Record>
Prints of_identities(const std::vector<Record>& records) {
  Prints prints;
  for (const Record& record : records) {
    if (!record.uid.empty()) prints.push_back(TextHash()(record.uid));
  }
  return prints;
}

bool are_twins(const Cluster& left, const Cluster& right) {
  return left.platform == right.platform &&
         (mostly_equal(of_identities(left.snapshot.nodes), of_identities(right.snapshot.nodes)) ||
          mostly_equal(of_identities(left.snapshot.holdings), of_identities(right.snapshot.holdings)) ||
          share_history(left, right));
}

}  // namespace

void refuse_twins(const std::vector<Cluster>& clusters) {
  for (auto second = clusters.begin(); second != clusters.end(); ++second) {
    for (auto first = clusters.begin(); first != second; ++first) {
      if (!are_twins(*first, *second)) continue;
      fail(
          "the clusters '{0}' and '{1}' have the same workloads or nodes, which would count twice; if they are one "
          "cluster, give all of its files one name, as in {0}=PATH, or list one name in the other's former_names",
          first->name.str(), second->name.str());
    }
  }
}

}  // namespace gpuacct
