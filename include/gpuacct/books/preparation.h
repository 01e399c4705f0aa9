#pragma once

#include <vector>

#include "gpuacct/config/config.h"
#include "gpuacct/model/cluster.h"
#include "gpuacct/products/filter.h"

namespace gpuacct {

/// What is done to clusters between reading them and answering a question about them.

/// Applies the aliases table, the accepted gaps and the allocations to what was read. The ledger stores data without
/// them. ColdFront is asked only if the topics need it; the first topic is the main one.
void apply_site_tables(Config& config, std::vector<Cluster>& clusters, const std::vector<Topic>& topics,
                       Interval period, Notes& notes);

/// Leaves the clusters that the filter keeps, and passes on the readers' notes about `topics` and the tables' about
/// `period`.
void narrow_to_question(const Terms& terms, std::vector<Cluster>& clusters, const std::vector<Topic>& topics,
                        Interval period, Filter& filter, Notes& notes);

/// A question about history.
struct PeriodQuestion {
  Interval period;
  Instant now;
  Filter& filter;
  Notes& notes;
};

/// Both of the above for such a question. Returns the clusters that have history, with every gap in the period noted.
/// `unfinished` is the level of the note on a period that has not ended.
std::vector<Cluster> prepare_history(Config& config, std::vector<Cluster> clusters, const PeriodQuestion& question,
                                     Notes::Level unfinished);

}  // namespace gpuacct
