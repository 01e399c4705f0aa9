#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "gpuacct/input/paths.h"
#include "gpuacct/readers/reader.h"

namespace gpuacct {

/// The clusters that an input's data names.
std::set<std::string> names_in(Intake& intake);

/// Gives every draft its cluster's name. There is an intake for each input.
void name_clusters(std::span<const Input> inputs, std::vector<Intake>& intakes, const ReadOptions& options);

}  // namespace gpuacct
