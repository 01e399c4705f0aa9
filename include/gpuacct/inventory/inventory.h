#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gpuacct/products/filter.h"
#include "gpuacct/products/stock.h"

namespace gpuacct {

/// The cards of every node that the filter keeps, by cluster, node and product. `--project` keeps the nodes on which
/// the project holds GPUs. The result points into `clusters`.
std::vector<Stock> take_inventory(std::span<const Cluster> clusters, const HostTable& hosts, Instant now,
                                  Filter& filter, Notes& notes);

/// The cards of one product, wherever they are.
struct ProductSum {
  std::string product;  ///< As `product_name` gives it.
  Counts counts;
  std::map<Symbol, Counts> by_cluster;
};

/// By name, and those without one last.
std::vector<ProductSum> sum_by_product(const std::vector<Stock>& stocks);

/// `unknown` if it has none.
std::string product_name(const std::optional<Product>& product);
/// Units held and offered of each profile: `1g.5gb 2/9, 3g.20gb 1/1`. Empty for whole cards.
std::string describe_slices(const Stock& stock);

}  // namespace gpuacct
