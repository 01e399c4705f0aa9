#pragma once

#include "gpuacct/config/watch.h"
#include "sources.h"

/// The entries under `watch` and `notify`.
namespace gpuacct {

const std::vector<std::string>& rule_keys();
WatchRule read_rule(const Record& record);

const std::vector<std::string>& destination_keys();
Destination read_destination(const Record& record, const Locate& locate);

}  // namespace gpuacct
