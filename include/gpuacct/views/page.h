#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpuacct/checks/overview.h"
#include "gpuacct/output/table.h"
#include "gpuacct/revenue/revenue.h"

namespace gpuacct {

/// What one product of one cluster earned, and what it did not.
struct ProductRevenue {
  Symbol cluster;
  std::optional<Product> product;
  std::optional<Fraction> revenue;
  std::optional<Fraction> unsold_value;
};

/// A month of the ledger, for the charts. Its rows no longer point to their clusters.
struct MonthSoFar {
  Interval month;
  std::vector<Occupancy> occupancy;
  std::vector<ProductRevenue> revenues;
  Table revenue;  ///< The rows of `revenue`, to be served as they are.
  Notes notes;
  std::string missing;  ///< Why there are no charts; empty if there are.
};

struct Renewal {
  Seconds interval = 0;
  bool clock_stopped = false;  ///< The page is of a stated time: its ages count from then, and it never grows old.
};

/// One HTML document that needs no other. It renews itself, and says so if it has grown old.
std::string draw_page(const Overview& overview, const MonthSoFar& history, const Renewal& renewal);

}  // namespace gpuacct
