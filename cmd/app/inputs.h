#pragma once

#include <vector>

#include "app/context.h"
#include "gpuacct/readers/fetch.h"

/// Where a command's clusters come from.
namespace gpuacct::cmd {

ReadOptions read_options(const Context& context);

/// The inputs that operands stand for, less the files that the command itself reads as tables or writes.
std::vector<Input> inputs_at(const Context& context, const std::vector<std::string>& paths);

/// The clusters in these files and folders.
std::vector<Cluster> read_paths(Context& context, const std::vector<std::string>& paths);

/// The clusters in these files and of these sources. A source that fails makes the result incomplete; it is an Error
/// only if nothing at all could be read.
std::vector<Cluster> read_all(Context& context, const std::vector<std::string>& paths,
                              const std::vector<Source>& sources, const Question& question);

/// The clusters in inputs that are no live source's, with their present state and their readings.
std::vector<Cluster> read_files(const Context& context, const std::vector<Input>& inputs, const ReadOptions& options,
                                Notes& notes);

/// What a command about the present reads.
struct Wanted {
  Topic main;  ///< It is an Error if no input gives this, and the message says how to get it.
  std::vector<Topic> also;
  bool any_will_do = false;  ///< One of `also` is enough.
  Interval recent;           ///< The time whose readings a source is asked for.
  bool is_audited = false;   ///< Readings of nodes are then joined to the clusters that have those nodes.
};

/// The command's operands and --source, else a pipe, else the configured sources. The readers' notes on all of the
/// topics go to the context.
std::vector<Cluster> read_present(Context& context, const Wanted& wanted);

/// Applies --cluster, and passes on the readers' notes about `topics` and the tables' about `period`.
void narrow_to_question(Context& context, std::vector<Cluster>& clusters, const std::vector<Topic>& topics,
                        Interval period);

/// The commands whose output gives a topic, for a message.
std::string commands_for(Topic topic);

}  // namespace gpuacct::cmd
