#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gpuacct/analysis/mig_advice.h"
#include "gpuacct/analysis/slice_prices.h"
#include "gpuacct/output/table.h"

namespace gpuacct {

Table slice_price_table(const std::vector<SlicePrice>& prices);
/// The prices as the `rates` of a configuration.
std::string slice_rates_yaml(const std::vector<SlicePrice>& prices);

Table advice_table(const std::vector<Advice>& advice);
Table plan_table(const std::vector<MigPlan>& plans);
/// The plans as a configuration for nvidia-mig-parted, with an entry for each node that has to be split.
/// `cards_per_node` overrules what the plans know of their nodes.
std::string mig_parted_yaml(const std::vector<MigPlan>& plans, std::optional<std::int64_t> cards_per_node,
                            Notes& notes);

}  // namespace gpuacct
