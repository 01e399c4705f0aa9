#include "gpuacct/model/twins.h"

#include <algorithm>
#include <iterator>

#include "gpuacct/base/error.h"

namespace gpuacct {
namespace {

using Prints = std::vector<std::size_t>;

/// Two real clusters can share a few names (a monitoring pod on wrk-0), so it takes more than half of the smaller.
bool mostly_equal(Prints left, Prints right) {
  std::ranges::sort(left);
  std::ranges::sort(right);
  Prints shared;
  std::ranges::set_intersection(left, right, std::back_inserter(shared));
  return shared.size() * 2 > std::min(left.size(), right.size());
}

std::size_t hash_text(const std::string& text) { return std::hash<std::string>()(text); }

Prints of_history(const Cluster& cluster, const IntervalSet& also_covered) {
  Prints prints;
  for (const Usage& usage : cluster.usage) {
    for (const Interval when : also_covered.inside(usage.when)) {
      prints.push_back(hash_of(hash_text(usage.workload), usage.project.id(), usage.nodes.id(), when.start.epoch,
                               when.end.epoch, usage.request->cpus.to_integer(), usage.request->memory.to_integer(),
                               usage.request->claims.size()));
    }
  }
  return prints;
}

template <typename Record>
Prints of_identities(const std::vector<Record>& records) {
  Prints prints;
  for (const Record& record : records) {
    if (!record.uid.empty()) prints.push_back(hash_text(record.uid));
  }
  return prints;
}

bool are_twins(const Cluster& left, const Cluster& right) {
  return left.platform == right.platform &&
         (mostly_equal(of_identities(left.nodes), of_identities(right.nodes)) ||
          mostly_equal(of_identities(left.holdings), of_identities(right.holdings)) ||
          mostly_equal(of_history(left, right.coverage), of_history(right, left.coverage)));
}

}  // namespace

void refuse_twins(const std::vector<Cluster>& clusters) {
  for (auto second = clusters.begin(); second != clusters.end(); ++second) {
    for (auto first = clusters.begin(); first != second; ++first) {
      if (!are_twins(*first, *second)) continue;
      fail(
          "the clusters '{0}' and '{1}' have the same workloads or nodes, which would count twice; if they are one "
          "cluster, give all of its files as {0}=PATH",
          first->name.str(), second->name.str());
    }
  }
}

}  // namespace gpuacct
