#include <algorithm>
#include <map>
#include <unordered_map>
#include <vector>

#include "gpuacct/base/error.h"
#include "gpuacct/ledger/encoding.h"
#include "placements.h"
#include "sighted_run.h"
#include "stored_cluster.h"
#include "stored_values.h"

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

/// A record of an assumed size takes the one that was seen at some time within it, since it spans no resize. Nor is
/// there one where the server was stopped or started, or where a listing's time ends.
void recall_size(Ledger& ledger, const StoredCluster& stored, Requests& requests, Usage& usage) {
  const auto ask = [&](const std::string& sql, const auto&... values) {
    std::int64_t answer = 0;
    for (auto id = stored.ids.begin(); answer == 0 && id != stored.ids.end(); ++id)
      answer = ledger.number(sql, *id, usage.uid, values...);
    return answer;
  };
  bool stopped = usage.stopped;
  for (Interval when = usage.when; when.start.epoch != 0; stopped = !stopped) {
    const std::int64_t request =
        ask("SELECT request FROM usage WHERE cluster = ?1 AND uid = ?2 AND uid != '' AND end >= ?3 AND start < ?4 AND "
            "NOT size_assumed "
            "AND (end > ?3 OR ending != 0) ORDER BY end = ?3, start, end DESC, request",
            when);
    if (request != 0) {
      usage.request = requests[request];
      usage.size_assumed = false;
      return;
    }
    when = {
        {ask("SELECT min(start) FROM usage WHERE cluster = ? AND uid = ? AND uid != '' AND end = ? AND start < end AND "
             "size_assumed AND stopped != ?",
             when.start, std::int64_t{stopped})},
        when.start};
  }
}

/// Where pods choose their part of a card, one that chooses none gets a whole card. Metrics show such a node only by
/// those that do choose, and a batch may have had none, so the days around it are asked too.
class PortionedNodes {
 public:
  PortionedNodes(Ledger& ledger, const StoredCluster& stored, Interval period) {
    const std::string portioned = R"(SELECT id FROM requests WHERE claims LIKE '%"portion":%')";
    if (ledger.number(portioned) == 0) return;
    for (const std::int64_t id : stored.ids) {
      for (Rows rows = ledger.query("SELECT nodes, start, end FROM usage WHERE end > ? AND start < ? AND cluster = ? "
                                    "AND rank < ? AND request IN (" +
                                        portioned + ")",
                                    around(period), id, ranks::snapshots);
           rows.next();) {
        times_[rows.symbol(0)].add(around(rows.interval(1)));
      }
    }
  }

  void apply(Usage& usage, Interval period) {
    const auto time = times_.find(usage.nodes);
    if (time == times_.end() || time->second.overlap(usage.when.clip(period)) == 0) return;
    const Request*& whole = with_whole_cards_[usage.request];
    if (whole == nullptr) {
      Request request = *usage.request;
      for (Claim& claim : request.claims) claim.portion = claim.portion.value_or(Portion{.of_card = 1});
      whole = intern(std::move(request));
    }
    usage.request = whole;
  }

 private:
  static Interval around(Interval when) { return {when.start - 31 * day, when.end + 31 * day}; }

  std::map<Symbol, IntervalSet> times_;
  std::unordered_map<const Request*, const Request*> with_whole_cards_;
};

/// The time in which rows of this rank give way to better ones.
IntervalSet outranked_time(const StoredCluster& stored, std::int64_t rank) {
  const IntervalSet time = stored.covered(ranks::best, rank);
  return rank >= ranks::doubtful && rank < ranks::snapshots ? time.without(stored.half_replaced) : time;
}

}  // namespace

void load_usage(Ledger& ledger, const StoredCluster& stored, Interval period, Cluster& cluster) {
  Requests requests(ledger);
  PortionedNodes portioned(ledger, stored, period);
  std::map<std::int64_t, IntervalSet> outranked;
  // Room that stays unused costs nothing, and counting the period's rows would.
  cluster.history.usage.reserve(static_cast<std::size_t>(ledger.number("SELECT min(max(rowid), 250000) FROM usage")));
  for (const std::int64_t id : stored.ids) {
    for (Rows rows =
             ledger.query("SELECT start, end, workload, project, user, partition, nodes, request, uid, stopped, "
                          "rank, size_assumed FROM usage WHERE end > ? AND start < ? AND cluster = ?",
                          period, id);
         rows.next();) {
      Usage usage{.when = rows.interval(0),
                  .workload = rows.text(2),
                  .project = rows.symbol(3),
                  .user = rows.symbol(4),
                  .partition = rows.symbol(5),
                  .nodes = rows.symbol(6),
                  .request = requests[rows.integer(7)],
                  .uid = rows.symbol(8),
                  .stopped = rows.integer(9) != 0,
                  .size_assumed = rows.integer(11) != 0};
      if (usage.when.empty()) continue;
      const std::int64_t rank = rows.integer(10);
      if (rank == ranks::snapshots)
        usage.when.start = SightedRun(ledger, stored.ids, usage).start_of_size(rows.integer(7));
      if (usage.size_assumed) recall_size(ledger, stored, requests, usage);
      if (rank < ranks::snapshots) portioned.apply(usage, period);
      const auto [better, is_new] = outranked.try_emplace(rank);
      if (is_new) better->second = outranked_time(stored, rank);
      if (better->second.overlap(usage.when) == 0) {
        cluster.history.usage.push_back(usage);
        continue;
      }
      for (const Interval part : better->second.outside(usage.when))
        cluster.history.usage.emplace_back(usage).when = part;
    }
    for (Rows rows = ledger.query(
             "SELECT project, workload, start, end, labels FROM labels WHERE end > ? AND start < ? AND cluster = ?",
             period, id);
         rows.next();) {
      cluster.history.labels.push_back({rows.symbol(0), std::string(rows.text(1)), rows.interval(2), rows.symbol(4)});
    }
  }
  unite(cluster.history.usage);
  if (traits_of(stored.platform).stores_bare_sizes)
    std::erase_if(cluster.history.usage,
                  [](const Usage& usage) { return usage.request->claims.empty() && !usage.size_assumed; });
  apply_placements(ledger, stored.ids, cluster.history.usage);
}

}  // namespace gpuacct
