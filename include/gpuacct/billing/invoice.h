#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gpuacct/base/notes.h"
#include "gpuacct/billing/terms.h"
#include "gpuacct/model/cluster.h"
#include "gpuacct/products/filter.h"

namespace gpuacct {

enum class LineKind : std::uint8_t { usage, discount, not_billable };

std::string to_string(LineKind kind);

/// On every priced line, cost is hours times rate. A discount is a line of its own with a negative rate.
struct InvoiceLine {
  Interval period;
  Symbol cluster;
  Platform platform = Platform::kubernetes;
  Symbol project;
  Payer payer;
  LineKind kind = LineKind::usage;
  Symbol item;
  std::optional<Product> product;     ///< What all of the line's GPUs have in common.
  std::optional<Fraction> gpu_hours;  ///< Cards times billed time, unrounded.
  Fraction hours;                     ///< As printed.
  std::optional<Price> rate;
  std::optional<Money> cost;
  std::string currency;
  std::string note;
};

/// A line for each cluster, project, item and rate, in that order.
std::vector<InvoiceLine> make_invoice(std::span<const Cluster> clusters, Interval period, const Terms& terms,
                                      Filter& filter, Notes& notes);

}  // namespace gpuacct
