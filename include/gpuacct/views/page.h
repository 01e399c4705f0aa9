#pragma once

#include <string>
#include <vector>

#include "gpuacct/analysis/revenue.h"
#include "gpuacct/views/glance.h"

namespace gpuacct {

/// A month of the ledger, for the charts. Its rows no longer point to their clusters.
struct MonthSoFar {
  Interval month;
  std::vector<Occupancy> occupancy;
  Table revenue;  ///< The rows of `revenue`.
  Notes notes;
  std::string missing;  ///< Why there are no charts; empty if there are.
};

/// One HTML document that needs no other. It renews itself every `interval`, and says so if it has grown old.
std::string draw_page(const Glance& glance, const MonthSoFar& history, Seconds interval);

}  // namespace gpuacct
