#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/model/node.h"
#include "gpuacct/model/product.h"

/// The JSON in the ledger's columns. Whatever has its usual value is left out, and equal values give equal text.
namespace gpuacct {

std::string encode(const std::vector<Claim>& claims);
std::vector<Claim> decode_claims(std::string_view text);

std::string encode(const std::vector<Pool>& pools);
std::vector<Pool> decode_pools(std::string_view text);

std::string encode(const std::optional<Product>& product);
std::optional<Product> decode_product(std::string_view text);

}  // namespace gpuacct
