#include <algorithm>
#include <string>
#include <vector>

#include "gpuacct/ledger/encoding.h"
#include "gpuacct/ledger/history.h"
#include "gpuacct/ledger/readings.h"
#include "placements.h"
#include "project_names.h"
#include "span_table.h"
#include "stored_cluster.h"
#include "stored_values.h"
#include "usage_writer.h"

namespace gpuacct {
namespace {

/// Two snapshots that describe a node alike, this close together, are taken to describe the time between.
constexpr Seconds node_reach = day + hour;

/// `ids` are the cluster's under all of its names.
void store_usage(Ledger& ledger, const Cluster& cluster, std::int64_t id, const std::vector<std::int64_t>& ids,
                 Instant now) {
  SpanTable coverage(ledger, "coverage", {"cluster", "rank", "doubt", "parts"});
  const auto parts = static_cast<std::int64_t>(cluster.covered_parts.to_ulong());
  UsageWriter writer(ledger, id);
  if (!has_history(cluster)) {
    if (!cluster.gives_sightings) return;
    const std::string doubt = cluster.topics.notes(Topic::holdings).why_incomplete();
    const std::int64_t rank = doubt.empty() ? ranks::snapshots : ranks::doubtful_snapshots;
    coverage.add({now, now + 1}, 0, id, rank, doubt, parts);
    Instant seen_until;
    for (const std::int64_t each : ids) {
      seen_until = std::max(
          seen_until,
          {ledger.number("SELECT end FROM coverage WHERE cluster = ? AND start < ? AND rank >= ? ORDER BY end DESC",
                         each, now, ranks::snapshots)});
    }
    // What a partial snapshot shows is still true.
    for (const Usage& usage : cluster.sightings) writer.add_sighting(usage, seen_until, ids);
    return;
  }
  const std::string doubt = cluster.topics.notes(Topic::history).why_incomplete();
  const std::int64_t first = doubt.empty() ? ranks::best : ranks::doubtful;
  const std::vector<IntervalSet> kinds =
      cluster.coverage_by_kind.empty() ? std::vector{cluster.history.coverage} : cluster.coverage_by_kind;
  for (const std::int64_t each : ids) {
    UsageWriter earlier(ledger, each);
    earlier.remove_shifted_copies(cluster.history.usage);
    if (traits_of(cluster.platform).has_accounting && doubt.empty()) earlier.correct_accounts(cluster.history.usage);
  }
  std::int64_t rank = first;
  for (const IntervalSet& kind : kinds) {
    for (const Interval when : kind.intervals()) coverage.add(when, 0, id, rank, doubt, parts);
    // A platform with one kind keeps whole jobs, though they reach outside the time covered.
    const IntervalSet own = kinds.size() == 1 ? IntervalSet(Interval()) : kind;
    for (const Usage& usage : cluster.history.usage) {
      for (const Interval when : own.inside(usage.when)) writer.add(by_project_id(usage, cluster), when, rank);
    }
    ++rank;
  }
  for (const Usage& usage : cluster.moments) writer.add(by_project_id(usage, cluster), usage.when, first);
  writer.settle_open_rows();
  store_placements(ledger, cluster.whereabouts, id, ids);
}

void store_nodes(Ledger& ledger, const Cluster& cluster, std::int64_t id, Instant now) {
  SpanTable table(ledger, "nodes", {"node", "cluster", "origin", "pools"});
  for (const NodeSpan& span : cluster.history.nodes)
    table.add(span.when, 0, span.node, id, to_string(NodeOrigin::metrics), encode(span.pools));
  for (const Node& node : cluster.snapshot.nodes) {
    const std::string_view origin = to_string(node.seen ? NodeOrigin::snapshot : NodeOrigin::configuration);
    const std::string same_node = "FROM nodes WHERE node = ? AND cluster = ? AND origin = ?";
    // That a node is configured without GPUs tells on which of its other nodes a job had them.
    const bool tells = !node.pools.empty() || (!node.seen && !node.may_have_more);
    if (node.name.empty() || (!tells && ledger.number("SELECT 1 " + same_node, node.name, id, origin) == 0)) continue;
    std::vector<Pool> pools = node.pools;
    for (Pool& pool : pools) pool.usable = node.available ? pool.usable : 0;
    const std::string description = encode(pools);
    const bool changed_nearby =
        ledger.number(
            "SELECT 1 " + same_node + " AND pools != ? AND end > ? AND start < ?", node.name, id, origin, description,
            Interval{{ledger.number("SELECT coalesce(max(end), 0) " + same_node + " AND pools = ? AND end <= ?",
                                    node.name, id, origin, description, now)},
                     now + node_reach}) != 0;
    table.add({now, now + 1}, changed_nearby ? 0 : node_reach, node.name, id, origin, description);
  }
}

}  // namespace

void adopt_name(Ledger& ledger, const Cluster& cluster) {
  ledger.run(
      "UPDATE clusters SET name = ?1 WHERE name = ?2 AND platform = ?2 AND (SELECT count(*) FROM clusters WHERE "
      "platform = ?2) = 1",
      cluster.name, to_string(cluster.platform));
}

bool has_only_idle_time(Ledger& ledger, Platform platform) {
  const auto has_rows = [&](std::string_view table) {
    return ledger.number(
               fmt::format("SELECT 1 FROM {} WHERE cluster IN (SELECT id FROM clusters WHERE platform = ?) LIMIT 1",
                           table),
               to_string(platform)) != 0;
  };
  return !has_rows("usage") && !has_rows("nodes") && !has_rows("readings");
}

void store_history(Ledger& ledger, const Cluster& cluster, const Terms& terms, Instant now) {
  const std::string platform = to_string(cluster.platform);
  ledger.run("INSERT OR IGNORE INTO clusters (name, platform) VALUES (?, ?)", cluster.name, platform);
  const std::int64_t id =
      ledger.number("SELECT id FROM clusters WHERE name = ? AND platform = ?", cluster.name, platform);
  const std::vector<std::int64_t> ids = ids_of(ledger, terms, cluster.name, cluster.platform);
  store_project_names(ledger, cluster, id, ids);
  store_usage(ledger, cluster, id, ids, now);
  store_nodes(ledger, cluster, id, now);
  store_readings(ledger, cluster, id);
  SpanTable labels(ledger, "labels", {"workload", "cluster", "project", "labels"});
  for (const LabelSpan& span : cluster.history.labels)
    labels.add(span.when, 0, span.workload, id, span.project, span.labels);
}

}  // namespace gpuacct
