#pragma once

#include <map>
#include <string>
#include <vector>

#include "gpuacct/config/config.h"
#include "gpuacct/ledger/batches.h"

/// From format 1, which kept conclusions and edited them, to the present one. Its tables have been renamed to
/// `old_NAME`, and the new ones stand beside them.
namespace gpuacct::format_1 {

/// Ranks of usage and coverage. Those below the first are the ranks of samples.
constexpr std::int64_t doubtful = 10;
constexpr std::int64_t snapshots = 20;

struct UsageRow : Run {
  std::int64_t rank = 0;
  bool size_assumed = false;  ///< Its request is what the machine had after a later resize.
};

/// For each id of frozen files, the last batch with names of projects that they knew.
using NameBatches = std::map<std::int64_t, BatchId>;

/// Makes a batch of each cluster's rows, and further ones of the names of its projects.
NameBatches convert_history(Ledger& ledger, Batches& batches, const Terms& terms, Instant now);

/// The records that give a cloud's machines the sizes and hosts that format 1 concluded. `ids` are the cloud's rows of
/// `old_clusters`, under all of its names.
Records machine_records(Ledger& ledger, const std::vector<std::int64_t>& ids, std::vector<UsageRow> rows);

void convert_closings(Ledger& ledger, const Config& config, const NameBatches& names, BatchId last_batch);

/// True if format 1 took a closed month's history for billed in full: `digest` is what it stored to tell.
bool is_settled(Ledger& ledger, Interval period, const std::string& digest);

/// Gives a configuration without sources, such as one for `watch` alone, the former names that the last closing knew.
void add_frozen_former_names(Ledger& ledger, Config& config);

}  // namespace gpuacct::format_1
