#pragma once

#include <vector>

#include "app/context.h"
#include "gpuacct/model/cluster.h"

namespace gpuacct::cmd {

/// --month, or from --from until --until or now.
Interval period_of(const Context& context);
bool names_period(const Arguments& args);

/// `2025-10`, `last` or `current`.
Interval month_named(const Context& context, const std::string& name);

/// Text for a message that lists the inputs which have history.
std::string history_advice();

/// The clusters of the operands and --source, as they were read. A source is asked for `topics`.
std::vector<Cluster> history_in_inputs(Context& context, Interval period, const std::vector<Topic>& topics);

/// The clusters that have history, from the operands and --source or else from the ledger. Each gap in the period gets
/// a note, and a period that has not ended gets one of the level `unfinished`. A source is asked for `topics`. With
/// `is_audited`, the GPUs' activity is also read from the ledger.
std::vector<Cluster> read_history(Context& context, Interval period, Notes::Level unfinished,
                                  const std::vector<Topic>& topics = {Topic::history}, bool is_audited = false);
/// The same from the ledger, whatever inputs are named.
std::vector<Cluster> read_stored_history(Context& context, Interval period, Notes::Level unfinished,
                                         bool is_audited = false);

}  // namespace gpuacct::cmd
