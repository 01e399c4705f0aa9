#pragma once

#include <set>
#include <string>
#include <vector>

#include "gpuacct/ledger/batches.h"

namespace gpuacct {

/// A ledger's batches through `reconcile`. Products and prices are worked out afresh for every invoice, so a corrected
/// table corrects it. Callers hold a Transaction.

/// The clusters as they were in `period`, by the batches that counted at the mark, sorted by name.
std::vector<Cluster> load_history(const Batches& batches, Interval period, const Rules& rules, LedgerMark mark = {});

/// The same with their readings, and with the lone hosts that have any.
std::vector<Cluster> load_readings(const Batches& batches, Interval period, const Rules& rules,
                                   ReadingsWanted readings = ReadingsWanted::all);

std::vector<Coverage> load_coverage(const Batches& batches, const Rules& rules);

std::map<Platform, std::set<std::string>> cluster_names(const Batches& batches);

}  // namespace gpuacct
