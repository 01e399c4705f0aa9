#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/ledger/row.h"
#include "gpuacct/model/product.h"
#include "gpuacct/model/records.h"

namespace gpuacct {

/// The JSON in the ledger's columns. A field with its default value is left out, and equal values give equal text.

std::string encode(const std::vector<Claim>& claims);
std::vector<Claim> decode_claims(std::string_view text);

std::string encode(const std::vector<Pool>& pools);
std::vector<Pool> decode_pools(std::string_view text);

std::string encode(const std::optional<Product>& product);
std::optional<Product> decode_product(std::string_view text);

/// The columns of `readings` and of `peaks`, from `project` on.
Row encode(const Reading& reading);
Reading decode_reading(RowReader& row);
Row encode(const Peak& peak);
Peak decode_peak(RowReader& row);

std::string_view to_string(NodeOrigin origin);
NodeOrigin parse_node_origin(std::string_view name);

}  // namespace gpuacct
