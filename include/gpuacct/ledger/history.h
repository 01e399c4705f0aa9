#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gpuacct/billing/terms.h"
#include "gpuacct/ledger/ledger.h"
#include "gpuacct/model/cluster.h"
#include "gpuacct/model/coverage.h"

/// Clusters' history into the ledger and out again, as it was reported: products and prices are worked out afresh
/// for every invoice, so a corrected table corrects it. Callers hold a Transaction.
namespace gpuacct {

/// Adds a cluster's usage, sightings, nodes, labels and coverage. Intervals are united with those already there, so
/// storing the same facts again, in any order or in any pieces, changes nothing. `now` is the time of its snapshot.
void store_history(Ledger& ledger, const Cluster& cluster, const Terms& terms, Instant now);

/// The clusters as they were in `period`, sorted by name. One that has been renamed is under its present name.
/// For frozen tables, give their id: projects then lack the names that they were given after those were frozen.
std::vector<Cluster> load_history(Ledger& ledger, Interval period, const Terms& terms,
                                  std::optional<std::int64_t> tables_id = std::nullopt);

/// A source without a name goes by its platform's until its data shows another. This gives what it has stored so far
/// that other name, if the ledger has no other cluster of the platform.
void adopt_name(Ledger& ledger, const Cluster& cluster);
/// True if the ledger knows of no workload or node of the platform. The output of an idle day names no cluster.
bool has_only_idle_time(Ledger& ledger, Platform platform);

/// The starts of the runs that the ledger has as running, though it covers later time in which they are not listed.
std::vector<Instant> stale_starts(Ledger& ledger, const Terms& terms, Symbol cluster, Platform platform);

/// The names of the ledger's clusters.
std::map<Platform, std::set<std::string>> cluster_names(Ledger& ledger, const Terms& terms);

std::vector<Coverage> load_coverage(Ledger& ledger, const Terms& terms);

}  // namespace gpuacct
