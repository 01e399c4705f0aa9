#pragma once

#include <vector>

#include "app/context.h"
#include "gpuacct/readers/reader.h"

/// Where a command's clusters come from.
namespace gpuacct::cmd {

ReadOptions read_options(const Context& context);

/// The clusters in these files and folders.
std::vector<Cluster> read_paths(Context& context, const std::vector<std::string>& paths);

/// For a command about the present: its operands, else standard input. It is an Error if no input gives the first
/// of `topics`. The readers' notes on all of them go to the context.
std::vector<Cluster> read_present(Context& context, const std::vector<Topic>& topics);

/// Applies --cluster, and passes on the readers' notes about `topics` and the tables' about `period`.
void narrow_to_question(Context& context, std::vector<Cluster>& clusters, const std::vector<Topic>& topics,
                        Interval period);

/// The commands whose output gives a topic, for a message.
std::string commands_for(Topic topic);

}  // namespace gpuacct::cmd
