#include "gpuacct/ledger/history.h"

#include <algorithm>

#include "gpuacct/model/twins.h"

namespace gpuacct {
namespace {

std::vector<Cluster> load(const Batches& batches, Interval period, const Rules& rules, LedgerMark mark,
                          ReadingsWanted readings) {
  const bool with_readings = readings != ReadingsWanted::none;
  std::vector<Cluster> clusters;
  for (const ClusterKey key : batches.clusters(mark)) {
    const bool is_billed = !traits_of(key.platform).is_only_measured;
    if (!is_billed && !with_readings) continue;
    Observations observations = batches.read(key, IntervalSet(period), rules, mark, readings);
    const bool has_readings = std::ranges::count(observations.all, Observation::Kind::readings, &Observation::kind) > 0;
    Cluster& cluster = clusters.emplace_back(during(reconcile(std::move(observations), rules), period));
    if (is_billed) cluster.topics.mark(Topic::history);
    if (has_readings && with_readings) cluster.topics.mark(Topic::readings);
  }
  refuse_twins(clusters);
  return clusters;
}

}  // namespace

std::vector<Cluster> load_history(const Batches& batches, Interval period, const Rules& rules, LedgerMark mark) {
  return load(batches, period, rules, mark, ReadingsWanted::none);
}

std::vector<Cluster> load_readings(const Batches& batches, Interval period, const Rules& rules,
                                   ReadingsWanted readings) {
  return load(batches, period, rules, {}, readings);
}

std::vector<Coverage> load_coverage(const Batches& batches, const Rules& rules) {
  std::vector<Coverage> all;
  for (const ClusterKey key : batches.clusters()) {
    if (!traits_of(key.platform).is_only_measured) all.push_back(coverage_of(batches.observations(key), rules));
  }
  return all;
}

std::map<Platform, std::set<std::string>> cluster_names(const Batches& batches) {
  std::map<Platform, std::set<std::string>> names;
  for (const ClusterKey key : batches.clusters()) names[key.platform].insert(key.name.str());
  return names;
}

}  // namespace gpuacct
