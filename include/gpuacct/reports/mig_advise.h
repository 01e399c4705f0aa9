#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gpuacct/output/table.h"
#include "gpuacct/utilisation/mig_advice.h"

namespace gpuacct {

Table advice_table(const std::vector<Advice>& advice, const std::string& currency);
Table plan_table(const std::vector<MigPlan>& plans, const std::string& currency);

/// The plans as a configuration for nvidia-mig-parted, with an entry for each node that has to be split.
/// `cards_per_node` overrules what the plans know of their nodes. Empty, with a note, if no card is to be split.
std::string mig_parted_yaml(const std::vector<MigPlan>& plans, std::optional<std::int64_t> cards_per_node,
                            Notes& notes);

}  // namespace gpuacct
