#pragma once

#include <string>
#include <vector>

#include "gpuacct/output/table.h"
#include "gpuacct/revenue/slice_prices.h"

namespace gpuacct {

Table slice_price_table(const std::vector<SlicePrice>& prices, const std::string& currency);
/// The prices as the `rates` of a configuration.
std::string slice_rates_yaml(const std::vector<SlicePrice>& prices);

}  // namespace gpuacct
