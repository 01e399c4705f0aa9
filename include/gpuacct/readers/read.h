#pragma once

#include <span>
#include <vector>

#include "gpuacct/input/paths.h"
#include "gpuacct/readers/reader.h"

namespace gpuacct {

/// Reads inputs of any kinds, in any order, into a snapshot and a batch for each cluster, sorted by name.
///
/// A cluster's name is the one given with the input, else the one in the data. An input with neither joins the only
/// named cluster of its platform, or takes the platform's name. `notes` gets the files that were skipped.
std::vector<ClusterInput> read_inputs(std::span<const Input> inputs, std::span<const Reader> readers,
                                      const ReadOptions& options, Notes& notes);

}  // namespace gpuacct
