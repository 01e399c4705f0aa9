#include "stored_cluster.h"

#include "ranks.h"

namespace gpuacct {
namespace {

void read_coverage(Ledger& ledger, const Terms& terms, StoredCluster& cluster) {
  std::map<std::int64_t, IntervalSet> covered;
  for (const std::int64_t id : cluster.ids) {
    for (Rows rows = ledger.query("SELECT rank, doubt, start, end FROM coverage WHERE cluster = ? ORDER BY end", id);
         rows.next();) {
      covered[rows.integer(0)].add(rows.interval(2));
      if (!rows.text(1).empty()) cluster.doubts.emplace_back(rows.interval(2), rows.text(1));
    }
  }
  // A partial snapshot vouches for no time.
  covered.erase(ranks::doubtful_snapshots);
  IntervalSet& between = covered[ranks::snapshots];
  const std::vector<Interval> taken = between.intervals();
  for (std::size_t index = 0; index < taken.size(); ++index) {
    cluster.snapshots.push_back(taken[index].start);
    const Interval gap{taken[index].end, index + 1 < taken.size() ? taken[index + 1].start : taken[index].end};
    if (gap.length() < terms.gap_tolerance) between.add(gap);
  }
  IntervalSet better;
  for (const auto& [rank, time] : covered) {
    cluster.counted[rank] = time.without(better);
    better.add(time);
  }
}

}  // namespace

IntervalSet StoredCluster::covered(std::int64_t first, std::int64_t last) const {
  IntervalSet time;
  for (auto rank = counted.lower_bound(first); rank != counted.lower_bound(last); ++rank) time.add(rank->second);
  return time;
}

std::vector<StoredCluster> stored_clusters(Ledger& ledger, const Terms& terms) {
  std::map<std::pair<Symbol, Platform>, std::vector<std::int64_t>> ids;
  for (Rows rows = ledger.query("SELECT id, name, platform FROM clusters"); rows.next();) {
    const Symbol name = rows.symbol(1);
    ids[{terms.renamed.contains(name) ? terms.renamed.at(name) : name, parse_platform(rows.text(2))}].push_back(
        rows.integer(0));
  }
  std::vector<StoredCluster> clusters;
  for (const auto& [key, own] : ids)
    read_coverage(ledger, terms, clusters.emplace_back(StoredCluster{key.first, key.second, own}));
  return clusters;
}

std::map<Platform, std::set<std::string>> cluster_names(Ledger& ledger, const Terms& terms) {
  std::map<Platform, std::set<std::string>> names;
  for (const StoredCluster& cluster : stored_clusters(ledger, terms))
    names[cluster.platform].insert(cluster.name.str());
  return names;
}

std::vector<Coverage> load_coverage(Ledger& ledger, const Terms& terms) {
  std::vector<Coverage> all;
  for (const StoredCluster& cluster : stored_clusters(ledger, terms)) {
    if (cluster.platform == Platform::host) continue;
    all.push_back({cluster.name, cluster.platform, cluster.covered(ranks::best, ranks::doubtful),
                   cluster.covered(ranks::doubtful, ranks::snapshots),
                   cluster.covered(ranks::snapshots, ranks::doubtful_snapshots)});
  }
  return all;
}

}  // namespace gpuacct
