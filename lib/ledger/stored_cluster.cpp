#include "stored_cluster.h"

#include <algorithm>
#include <array>
#include <utility>

#include "stored_values.h"

namespace gpuacct {
namespace {

using Key = std::pair<Symbol, Platform>;

/// The rows of `clusters`, by their present name.
std::map<Key, std::vector<std::int64_t>> cluster_ids(Ledger& ledger, const Terms& terms) {
  std::map<Key, std::vector<std::int64_t>> ids;
  for (Rows rows = ledger.query("SELECT id, name, platform FROM clusters"); rows.next();) {
    const Symbol name = rows.symbol(1);
    ids[{terms.renamed.contains(name) ? terms.renamed.at(name) : name, parse_platform(rows.text(2))}].push_back(
        rows.integer(0));
  }
  return ids;
}

/// The snapshots' own seconds, and the time between those that are close enough.
IntervalSet bridged(const IntervalSet& snapshots, Seconds tolerance) {
  IntervalSet time;
  for (const Interval taken : snapshots.intervals()) {
    const bool is_close = !time.empty() && taken.start - time.extent().end < tolerance;
    time.add({is_close ? time.extent().end : taken.start, taken.end});
  }
  return time;
}

void read_coverage(Ledger& ledger, const Terms& terms, StoredCluster& cluster) {
  std::map<std::int64_t, IntervalSet> covered;
  std::array<IntervalSet, RequestParts().size()> sound;
  std::array<IntervalSet, RequestParts().size()> doubted;
  for (const std::int64_t id : cluster.ids) {
    for (Rows rows =
             ledger.query("SELECT rank, doubt, start, end, parts FROM coverage WHERE cluster = ? ORDER BY end", id);
         rows.next();) {
      const std::int64_t rank = rows.integer(0);
      covered[rank].add(rows.interval(2));
      if (!rows.text(1).empty()) cluster.doubts.emplace_back(rows.interval(2), rows.text(1));
      const RequestParts parts(static_cast<std::uint64_t>(rows.integer(4)));
      for (std::size_t part = 0; part < parts.size() && rank < ranks::snapshots; ++part) {
        if (parts[part]) (rank < ranks::doubtful ? sound : doubted).at(part).add(rows.interval(2));
      }
    }
  }
  for (std::size_t part = 0; part < sound.size(); ++part)
    cluster.half_replaced.add(doubted.at(part).without(sound.at(part)));
  // A partial snapshot vouches for no time.
  covered.erase(ranks::doubtful_snapshots);
  IntervalSet& snapshots = covered[ranks::snapshots];
  for (const Interval taken : snapshots.intervals()) cluster.snapshots.push_back(taken.start);
  snapshots = bridged(snapshots, terms.gap_tolerance);
  IntervalSet better;
  for (const auto& [rank, time] : covered) {
    cluster.counted[rank] = time.without(better);
    better.add(time);
  }
  cluster.half_replaced = cluster.half_replaced.intersection(cluster.covered(ranks::best, ranks::doubtful));
}

}  // namespace

IntervalSet StoredCluster::covered(std::int64_t first, std::int64_t last) const {
  IntervalSet time;
  for (auto rank = counted.lower_bound(first); rank != counted.lower_bound(last); ++rank) time.add(rank->second);
  return time;
}

IntervalSet StoredCluster::sure() const { return covered(ranks::best, ranks::doubtful).without(half_replaced); }

IntervalSet StoredCluster::doubtful() const {
  IntervalSet time = covered(ranks::doubtful, ranks::snapshots);
  time.add(half_replaced);
  return time;
}

std::vector<std::int64_t> ids_of(Ledger& ledger, const Terms& terms, Symbol name, Platform platform) {
  return cluster_ids(ledger, terms)[{name, platform}];
}

std::vector<StoredCluster> stored_clusters(Ledger& ledger, const Terms& terms) {
  std::vector<StoredCluster> clusters;
  for (const auto& [key, own] : cluster_ids(ledger, terms))
    read_coverage(ledger, terms, clusters.emplace_back(StoredCluster{key.first, key.second, own}));
  return clusters;
}

std::map<Platform, std::set<std::string>> cluster_names(Ledger& ledger, const Terms& terms) {
  std::map<Platform, std::set<std::string>> names;
  for (const auto& [key, own] : cluster_ids(ledger, terms)) names[key.second].insert(key.first.str());
  return names;
}

std::vector<StaleRun> stale_runs(Ledger& ledger, const StoredCluster& stored, const Terms& terms) {
  const IntervalSet sure = stored.sure();
  std::vector<StaleRun> stale;
  for (const std::int64_t id : stored.ids) {
    for (Rows rows = ledger.query("SELECT workload, start, end, uid FROM usage WHERE ending = 1 AND cluster = ? AND "
                                  "rank < ? ORDER BY start, workload",
                                  id, ranks::doubtful);
         rows.next();) {
      const Interval when = rows.interval(1);
      // Outputs that were made moments apart do not contradict each other.
      if (!sure.contains(when.end + terms.gap_tolerance)) continue;
      // It may go on under another name of its own or of its cluster.
      const bool goes_on = std::ranges::any_of(stored.ids, [&](std::int64_t own) {
        return ledger.number(
                   fmt::format("SELECT 1 FROM usage WHERE {} = ?1 AND cluster = ?2 AND end > ?3 AND start <= ?3",
                               rows.text(3).empty() ? "workload" : "uid != '' AND uid"),
                   rows.text(rows.text(3).empty() ? 0 : 3), own, when.end) != 0;
      });
      if (!goes_on) stale.push_back({std::string(rows.text(0)), when});
    }
  }
  return stale;
}

std::vector<Instant> stale_starts(Ledger& ledger, const Terms& terms, Symbol cluster, Platform platform) {
  StoredCluster stored{cluster, platform, ids_of(ledger, terms, cluster, platform)};
  read_coverage(ledger, terms, stored);
  std::vector<Instant> starts;
  for (const StaleRun& run : stale_runs(ledger, stored, terms)) starts.push_back(run.when.start);
  return starts;
}

std::vector<Coverage> load_coverage(Ledger& ledger, const Terms& terms) {
  std::vector<Coverage> all;
  for (const StoredCluster& cluster : stored_clusters(ledger, terms)) {
    if (traits_of(cluster.platform).is_only_measured) continue;
    all.push_back({cluster.name, cluster.platform, cluster.sure(), cluster.doubtful(),
                   cluster.covered(ranks::snapshots, ranks::doubtful_snapshots)});
  }
  return all;
}

}  // namespace gpuacct
