#include <algorithm>
#include <unordered_map>

#include "encoding.h"
#include "gpuacct/base/text.h"
#include "gpuacct/ledger/history.h"
#include "gpuacct/ledger/readings.h"
#include "ranks.h"

namespace gpuacct {
namespace {

/// Two snapshots that describe a node alike, this close together, are taken to describe the time between.
constexpr Seconds node_reach = day + hour;

/// A table of facts that each hold for an interval. Adding one unites it with the rows that state the same fact for
/// a time that touches its own.
class SpanTable {
 public:
  SpanTable(Database& database, std::string_view table, const std::vector<std::string_view>& columns)
      : database_(database),
        find_(fmt::format("SELECT rowid, start, end FROM {} WHERE {} = ? AND end >= ? AND start <= ?", table,
                          join(columns, " = ? AND "))),
        remove_(fmt::format("DELETE FROM {} WHERE rowid = ?", table)),
        insert_(fmt::format("INSERT INTO {} ({}, start, end) VALUES ({})", table, join(columns, ", "),
                            join(std::vector<std::string_view>(columns.size() + 2, "?"), ", "))) {}

  /// Rows up to `reach` away are united with it too.
  template <typename... Fact>
  void add(Interval when, Seconds reach, const Fact&... fact) {
    std::vector<std::int64_t> absorbed;
    for (Rows rows = database_.query(find_, fact..., Interval{when.start - reach, when.end + reach}); rows.next();) {
      const Interval known = rows.interval(1);
      if (known.start <= when.start && when.end <= known.end && absorbed.empty()) return;
      absorbed.push_back(rows.integer(0));
      when = {std::min(when.start, known.start), std::max(when.end, known.end)};
    }
    for (const std::int64_t row : absorbed) database_.run(remove_, row);
    database_.run(insert_, fact..., when);
  }

 private:
  Database& database_;
  std::string find_;
  std::string remove_;
  std::string insert_;
};

class UsageWriter {
 public:
  UsageWriter(Ledger& ledger, const Cluster& cluster, std::int64_t id)
      : ledger_(ledger),
        cluster_(cluster),
        id_(id),
        table_(ledger, "usage",
               {"workload", "cluster", "rank", "project", "uid", "user", "partition", "nodes", "request", "stopped",
                "running"}),
        any_running_(!cluster.unsettled.empty() ||
                     ledger.number("SELECT 1 FROM usage WHERE running AND cluster = ? LIMIT 1", id) != 0) {}

  /// A run whose end is known replaces what was stored while it was running, whichever is collected first.
  void add(const Usage& usage, Interval when, std::int64_t rank) {
    const bool running = cluster_.unsettled.contains({usage.project, usage.workload, usage.when.start});
    const auto of_workload = [&](const std::string& sql) {
      return ledger_.number(sql, usage.workload, id_, rank, usage.project, usage.uid, when);
    };
    const std::string same =
        " FROM usage WHERE workload = ?1 AND cluster = ?2 AND rank = ?3 AND project = ?4 AND uid = ?5 AND ";
    if (running && of_workload("SELECT 1" + same + "NOT running AND start <= ?6 AND end > ?6 AND ?7") != 0) return;
    if (!running && any_running_) of_workload("DELETE" + same + "running AND start >= ?6 AND start < ?7");
    table_.add(when, 0, usage.workload, id_, rank, usage.project, usage.uid, usage.user, usage.partition, usage.nodes,
               request_id(usage.request), std::int64_t{usage.stopped}, std::int64_t{running});
  }

 private:
  std::int64_t request_id(const Request* request) {
    const auto [entry, is_new] = requests_.try_emplace(request);
    if (!is_new) return entry->second;
    const auto with_values = [&](const std::string& sql) {
      return ledger_.number(sql, request->cpus.exact(), request->memory.exact(), encode(request->claims));
    };
    with_values("INSERT OR IGNORE INTO requests (cpus, memory, claims) VALUES (?, ?, ?)");
    return entry->second = with_values("SELECT id FROM requests WHERE cpus = ? AND memory = ? AND claims = ?");
  }

  Ledger& ledger_;
  const Cluster& cluster_;
  std::int64_t id_;
  SpanTable table_;
  bool any_running_;
  std::unordered_map<const Request*, std::int64_t> requests_;
};

void store_usage(Ledger& ledger, const Cluster& cluster, std::int64_t id, Instant now) {
  SpanTable coverage(ledger, "coverage", {"cluster", "rank", "doubt"});
  UsageWriter writer(ledger, cluster, id);
  if (!cluster.topics.has(Topic::history)) {
    if (!cluster.topics.has(Topic::holdings)) return;
    const std::string doubt = cluster.topics.notes(Topic::holdings).why_incomplete();
    const std::int64_t rank = doubt.empty() ? ranks::snapshots : ranks::doubtful_snapshots;
    coverage.add({now, now + 1}, 0, id, rank, doubt);
    // What a partial snapshot shows is still true.
    for (const Usage& usage : cluster.sightings) writer.add(usage, usage.when, ranks::snapshots);
    return;
  }
  const std::string doubt = cluster.topics.notes(Topic::history).why_incomplete();
  const std::int64_t first = doubt.empty() ? ranks::best : ranks::doubtful;
  const std::vector<IntervalSet> kinds =
      cluster.coverage_by_kind.empty() ? std::vector{cluster.coverage} : cluster.coverage_by_kind;
  std::int64_t rank = first;
  for (const IntervalSet& kind : kinds) {
    for (const Interval when : kind.intervals()) coverage.add(when, 0, id, rank, doubt);
    // A platform with one kind keeps whole jobs, though they reach outside the time covered.
    const IntervalSet own = kinds.size() == 1 ? IntervalSet(Interval()) : kind;
    for (const Usage& usage : cluster.usage) {
      for (const Interval when : own.inside(usage.when)) writer.add(usage, when, rank);
    }
    ++rank;
  }
}

void store_nodes(Ledger& ledger, const Cluster& cluster, std::int64_t id, Instant now) {
  SpanTable table(ledger, "nodes", {"node", "cluster", "origin", "pools"});
  for (const NodeSpan& span : cluster.node_history)
    table.add(span.when, 0, span.node, id, std::string_view("metrics"), encode(span.pools));
  for (const Node& node : cluster.nodes) {
    const std::string_view origin = node.seen ? "snapshot" : "configuration";
    const std::string same_node = "FROM nodes WHERE node = ? AND cluster = ? AND origin = ?";
    if (node.name.empty() || (node.pools.empty() && ledger.number("SELECT 1 " + same_node, node.name, id, origin) == 0))
      continue;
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

void store_history(Ledger& ledger, const Cluster& cluster, Instant now) {
  const std::string platform = to_string(cluster.platform);
  ledger.run("INSERT OR IGNORE INTO clusters (name, platform) VALUES (?, ?)", cluster.name, platform);
  const std::int64_t id =
      ledger.number("SELECT id FROM clusters WHERE name = ? AND platform = ?", cluster.name, platform);
  store_usage(ledger, cluster, id, now);
  store_nodes(ledger, cluster, id, now);
  store_readings(ledger, cluster, id);
  for (const auto& [project, own_id] : cluster.project_ids)
    ledger.run("REPLACE INTO project_ids VALUES (?, ?, ?)", id, project, own_id);
  SpanTable labels(ledger, "labels", {"workload", "cluster", "project", "labels"});
  for (const LabelSpan& span : cluster.labels) labels.add(span.when, 0, span.workload, id, span.project, span.labels);
}

}  // namespace gpuacct
