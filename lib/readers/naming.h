#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "gpuacct/input/paths.h"
#include "gpuacct/readers/reader.h"

namespace gpuacct {

/// The cluster names that appear in an input's data.
std::set<std::string> names_in(Intake& intake);

/// Gives every draft its cluster's name. There is an intake for each input.
void name_clusters(std::span<const Input> inputs, std::vector<Intake>& intakes, const ReadOptions& options);

}  // namespace gpuacct
