#pragma once

#include <set>
#include <string>
#include <vector>

#include "gpuacct/ledger/batches.h"

namespace gpuacct {

/// Loads a ledger's batches and passes them through `reconcile`. Products and prices are not stored, so correcting a
/// table corrects the next invoice. Callers hold a Transaction.

/// The clusters as they were in `period`, by the batches that counted at the mark, sorted by name.
std::vector<Cluster> load_history(const Batches& batches, Interval period, const Rules& rules, LedgerMark mark = {});

/// Like `load_history`, with the readings. It includes hosts without a scheduler, if they have readings.
std::vector<Cluster> load_readings(const Batches& batches, Interval period, const Rules& rules,
                                   ReadingsWanted readings = ReadingsWanted::all);

std::vector<Coverage> load_coverage(const Batches& batches, const Rules& rules);

std::map<Platform, std::set<std::string>> cluster_names(const Batches& batches);

}  // namespace gpuacct
