#include "app/filter_gaps.h"

#include <algorithm>

namespace gpuacct::cmd {
namespace {

struct FilterGaps {
  bool user = false;
  bool partition = false;

  void add(const auto& job) {
    user = user || job.user.empty();
    partition = partition || job.partition.empty();
  }
};

FilterGaps gaps_in(const Context& context, const Cluster& cluster, Topic topic, Interval period) {
  const Snapshot& snapshot = cluster.snapshot;
  FilterGaps gaps;
  if (topic == Topic::nodes) {
    // A single node may well be in no partition.
    gaps.partition = !snapshot.nodes.empty() &&
                     std::ranges::all_of(snapshot.nodes, [](const Node& node) { return node.partitions.empty(); });
  } else if (topic == Topic::holdings) {
    for (const Holding& job : context.args.has("waiting") ? snapshot.waiting : snapshot.holdings) gaps.add(job);
  } else {
    for (const Usage& job : cluster.history.usage) {
      if (!job.request->claims.empty() && job.when.overlaps(period)) gaps.add(job);
    }
  }
  return gaps;
}

}  // namespace

void report_filter_gaps(Context& context, const std::vector<Cluster>& clusters, Topic topic, Interval period) {
  if (!context.args.has("user") && !context.args.has("partition")) return;
  for (const Cluster& cluster : clusters) {
    if (!traits_of(cluster.platform).has_accounting) continue;
    const FilterGaps gaps = gaps_in(context, cluster, topic, period);
    for (const auto& [name, is_missing] : {std::pair{"user", gaps.user}, {"partition", gaps.partition}}) {
      if (!is_missing || !context.args.has(name)) continue;
      context.notes.incomplete(
          {"filter-without-column", fmt::format("{} --{}", cluster.name.str(), name)},
          "{0}: the input has {1} without their {2}, which --{2} leaves out; save it with that column",
          cluster.name.str(), topic == Topic::nodes ? "nodes" : "jobs", name);
    }
  }
}

}  // namespace gpuacct::cmd
