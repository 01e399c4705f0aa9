#include <algorithm>
#include <unordered_map>

#include "encoding.h"
#include "gpuacct/base/error.h"
#include "gpuacct/model/twins.h"
#include "ranks.h"
#include "stored_cluster.h"

namespace gpuacct {
namespace {

class Requests {
 public:
  explicit Requests(Ledger& ledger) : ledger_(ledger) {}

  const Request* operator[](std::int64_t id) {
    const Request*& request = known_[id];
    if (request != nullptr) return request;
    Rows rows = ledger_.query("SELECT cpus, memory, claims FROM requests WHERE id = ?", id);
    if (!rows.next()) fail("{}: it has usage of an unknown size; restore it from a backup", ledger_.path());
    return request = intern(
               {Fraction::from_exact(rows.text(0)), Fraction::from_exact(rows.text(1)), decode_claims(rows.text(2))});
  }

 private:
  Ledger& ledger_;
  std::unordered_map<std::int64_t, const Request*> known_;
};

void load_usage(Ledger& ledger, const StoredCluster& stored, Interval period, Cluster& cluster) {
  Requests requests(ledger);
  std::map<std::int64_t, IntervalSet> outranked;
  for (const std::int64_t id : stored.ids) {
    for (Rows rows =
             ledger.query("SELECT start, end, workload, project, user, partition, nodes, request, uid, stopped, rank "
                          "FROM usage WHERE end > ? AND start < ? AND cluster = ?",
                          period, id);
         rows.next();) {
      Usage usage{.when = rows.interval(0),
                  .workload = std::string(rows.text(2)),
                  .project = rows.symbol(3),
                  .user = rows.symbol(4),
                  .partition = rows.symbol(5),
                  .nodes = rows.symbol(6),
                  .request = requests[rows.integer(7)],
                  .uid = rows.symbol(8),
                  .stopped = rows.integer(9) != 0};
      const auto [better, is_new] = outranked.try_emplace(rows.integer(10));
      if (is_new) better->second = stored.covered(ranks::best, better->first);
      if (better->second.overlap(usage.when) == 0) {
        cluster.usage.push_back(std::move(usage));
        continue;
      }
      for (const Interval part : better->second.outside(usage.when)) cluster.usage.emplace_back(usage).when = part;
    }
    for (Rows rows = ledger.query("SELECT project, id FROM project_ids WHERE cluster = ?", id); rows.next();) {
      cluster.project_ids[rows.symbol(0)] = rows.symbol(1);
    }
    for (Rows rows = ledger.query(
             "SELECT project, workload, start, end, labels FROM labels WHERE end > ? AND start < ? AND cluster = ?",
             period, id);
         rows.next();) {
      cluster.labels.push_back({rows.symbol(0), std::string(rows.text(1)), rows.interval(2), rows.symbol(4)});
    }
  }
  unite(cluster.usage);
}

/// A doubt matters where nothing better has been collected since, unless the operator has accepted that time.
void report_doubts(const StoredCluster& stored, Interval period, const Terms& terms, Notes& notes) {
  const IntervalSet doubtful = stored.covered(ranks::doubtful, ranks::snapshots);
  IntervalSet accepted;
  for (const Outage& gap : terms.accepted_gaps) {
    if (gap.cluster.empty() || gap.cluster == stored.name) accepted.add(gap.when);
  }
  for (const auto& [when, doubt] : stored.doubts) {
    const IntervalSet affected = IntervalSet(when.clip(period)).intersection(doubtful);
    if (affected.empty()) continue;
    notes.add(affected.without(accepted).empty() ? Notes::Level::note : Notes::Level::incomplete,
              fmt::format("{} (collected for {}; collect that again, or list it in accepted_gaps)", doubt,
                          to_string(affected.extent())));
  }
}

void report_error_bound(const StoredCluster& stored, Interval period, Notes& notes) {
  const IntervalSet in_use =
      stored.covered(ranks::snapshots, ranks::doubtful_snapshots).intersection(IntervalSet(period));
  Seconds longest = 0;
  for (std::size_t index = 1; index < stored.snapshots.size(); ++index) {
    const Interval between{stored.snapshots[index - 1], stored.snapshots[index]};
    if (in_use.overlap(between) > 0) longest = std::max(longest, between.length());
  }
  if (longest == 0) return;
  notes.note(
      "{}: the hours come from snapshots at most {} apart; a workload that was deleted may be short by up to that "
      "much, and one that came and went between two snapshots is missed",
      stored.name.str(), describe_duration(longest));
}

}  // namespace

std::vector<Cluster> load_history(Ledger& ledger, Interval period, const Terms& terms) {
  std::vector<Cluster> clusters;
  for (const StoredCluster& stored : stored_clusters(ledger, terms)) {
    if (stored.platform == Platform::host) continue;  // It has readings, and nobody is billed for it.
    Cluster& cluster = clusters.emplace_back(Cluster{.name = stored.name, .platform = stored.platform});
    cluster.topics.mark(Topic::history);
    cluster.coverage = stored.covered(ranks::best, ranks::doubtful_snapshots);
    load_usage(ledger, stored, period, cluster);
    load_nodes(ledger, stored, period, cluster);
    report_doubts(stored, period, terms, cluster.topics.notes(Topic::history));
    report_error_bound(stored, period, cluster.topics.notes(Topic::history));
  }
  refuse_twins(clusters);
  return clusters;
}

}  // namespace gpuacct
