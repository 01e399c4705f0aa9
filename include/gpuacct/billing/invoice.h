#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gpuacct/base/notes.h"
#include "gpuacct/billing/charges.h"
#include "gpuacct/model/cluster.h"
#include "gpuacct/products/filter.h"

namespace gpuacct {

enum class LineKind : std::uint8_t { usage, discount, not_billable, adjustment };

std::string to_string(LineKind kind);
LineKind parse_line_kind(std::string_view name);

/// On every priced line, cost is hours times rate. A discount is a line of its own with a negative rate.
struct InvoiceLine {
  Interval period;
  Symbol cluster;
  Platform platform = Platform::kubernetes;
  Symbol project;
  Symbol split;  ///< The value of the label that the invoice is split by.
  Payer payer;
  LineKind kind = LineKind::usage;
  Symbol item;
  std::optional<Product> product;     ///< What all of the line's GPUs have in common.
  bool service_units = false;         ///< Its hours are of a unit with CPUs and memory in it, not of a GPU.
  std::optional<Fraction> gpu_hours;  ///< Cards times billed time, unrounded.
  Fraction exact_hours;
  Fraction hours;  ///< As printed.
  std::optional<Price> rate;
  std::optional<Money> cost;
  std::string currency;
  std::string note;
  std::string adjusts;  ///< The closed month that it corrects, if any.
  Interval used;        ///< The period, or that month.
};

/// The item on whose line a charge goes. Unpriced usage has no item of its own, so it goes by what it is.
Symbol item_of(const Charge& charge);

/// The lines that, added to `billed`, give `owed`. A cluster's present name and its former ones count as one.
std::vector<InvoiceLine> difference(const std::vector<InvoiceLine>& owed, const std::vector<InvoiceLine>& billed,
                                    const std::map<Symbol, Symbol>& renamed);

/// Applies the filter to lines that were made without it. A line does not know its nodes.
void filter_lines(std::vector<InvoiceLine>& lines, Filter& filter);

/// A line for each cluster, project, item and rate, in that order.
std::vector<InvoiceLine> make_invoice(std::span<const Cluster> clusters, Interval period, const Terms& terms,
                                      Filter& filter, Notes& notes);

}  // namespace gpuacct
