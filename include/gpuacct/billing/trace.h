#pragma once

#include <optional>
#include <string>
#include <vector>

#include <functional>
#include "gpuacct/billing/invoice.h"

namespace gpuacct {

/// From invoice lines back to the intervals that they bill.

/// A closed month before and after something that made an adjustment owed for it.
struct Revision {
  Cause cause = Cause::late_data;
  PricingBasis before;
  PricingBasis after;
};

/// One row of `explain`: an interval of a line. Without `usage`, it is the rest of the line's hours, or a line that has
/// no hours.
struct TracedHours {
  const InvoiceLine* line = nullptr;
  const Usage* usage = nullptr;
  Interval when;
  Seconds outage = 0;
  std::optional<Share> share;
  Units units;
  Rounding rounding = Rounding::none;
  Fraction hours;        ///< The payer's share of them; negative where they are taken back.
  std::string evidence;  ///< What named its product.
  std::string note;      ///< For a row without `usage`: what it is for.
};

using TraceVisit = std::function<void(const TracedHours&)>;

/// Visits, for each of `lines`, the intervals behind it, and then whatever they leave over, such as its rounding. So a
/// line's hours, rounded to six decimals, add up to exactly its own. An adjustment has only the intervals that its
/// revisions changed. What is visited refers to all of the arguments.
void trace_lines(const std::vector<InvoiceLine>& lines, const PricingBasis& basis,
                 const std::vector<Revision>& revisions, const std::map<Symbol, Symbol>& renamed, Filter& filter,
                 const TraceVisit& visit);

}  // namespace gpuacct
