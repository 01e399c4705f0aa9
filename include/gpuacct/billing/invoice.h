#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gpuacct/base/notes.h"
#include "gpuacct/billing/charges.h"
#include "gpuacct/model/cluster.h"
#include "gpuacct/products/filter.h"

namespace gpuacct {

enum class LineKind : std::uint8_t {
  usage,
  discount,
  not_billable,
  // The rest have an amount and no hours. `accounts` makes them.
  fee,
  refund,
  credit,
  subsidy,  ///< What a sponsor owes for a credit that it gives.
};

std::string to_string(LineKind kind);
LineKind parse_line_kind(std::string_view name);

/// Why a line adjusts a closed month, if it does.
enum class Cause : std::uint8_t { none, late_data, correction };
std::string to_string(Cause cause);
Cause parse_cause(std::string_view name);

/// The line of the same project and payer that a discount, or unbillable time, is taken off.
struct ParentLine {
  Symbol item;
  std::optional<Price> rate;
};

/// The two accounts between which a line's cost moves.
struct Posting {
  Symbol debit;
  Symbol credit;
};

/// On a priced line of hours, cost is hours times rate; for a share, to within a cent. A discount is a line of its own
/// with a negative rate.
struct InvoiceLine {
  Interval period;
  Symbol cluster;
  Platform platform = Platform::kubernetes;
  Symbol project;
  Symbol split;  ///< The value of the label that the invoice is split by.
  Payer payer;
  LineKind kind = LineKind::usage;
  Cause cause = Cause::none;
  Symbol item;
  ParentLine parent;
  bool billable = true;               ///< False if it has no rate and needs none, as its project is not billable.
  std::optional<Product> product;     ///< What all of the line's GPUs have in common.
  bool service_units = false;         ///< Its hours are of a unit with CPUs and memory in it, not of a GPU.
  std::optional<Fraction> gpu_hours;  ///< Cards times billed time, unrounded.
  Fraction exact_hours;
  Fraction hours;  ///< As printed.
  std::optional<Price> rate;
  std::optional<Money> cost;
  std::string currency;
  std::string note;
  std::string adjusts;  ///< The earlier month whose charges or credits it corrects, if any.

  Interval used;       ///< The period, or the earlier month that it is about.
  Interval charged;    ///< The part of that in which its rate and its payer held.
  Fraction share = 1;  ///< The payer's part of the project's charges.

  Posting posting;                   ///< Empty until it is posted.
  std::string source;                ///< The place of the rate, the charge or the credit that it comes from.
  Symbol subject;                    ///< The workload that is refunded, or the holder of the credit.
  std::optional<Money> credit_left;  ///< After this invoice.

  [[nodiscard]] bool has_hours() const { return kind <= LineKind::not_billable; }
  [[nodiscard]] bool is_of_credit() const { return kind >= LineKind::credit; }
  /// True if it is for that month, even if the month's ends have since moved to another time zone.
  [[nodiscard]] bool is_for(Interval month) const { return month.contains(used.start + used.length() / 2); }
  /// For a refund, the time that it gives back. For any other line, all time.
  [[nodiscard]] Interval refunded_time() const { return kind == LineKind::refund ? charged : Interval(); }
  /// Its cost; without a rate, 0 if it is not billable.
  [[nodiscard]] std::optional<Fraction> owed() const;
};

/// The column `charge`: its kind, or `adjustment`. To its sponsor, a subsidy is a fee.
std::string charge_of(const InvoiceLine& line);

/// What tells an invoice's lines apart, in their order.
struct LineKey {
  Symbol cluster;
  Symbol project;
  Symbol split;
  /// For unpriced usage, which has no rate to name it, this describes the GPU.
  Symbol item;
  std::optional<Price> price;
  Payer payer;  ///< Without the project's id, which says nothing more than its name.
  Fraction share = 1;

  /// Under the cluster's present name.
  [[nodiscard]] LineKey after(const std::map<Symbol, Symbol>& renamed) const;
  friend auto operator<=>(const LineKey&, const LineKey&) = default;
};

/// The key of the whole charge, before it is shared.
LineKey key_of(Symbol cluster, const Charge& charge);
/// The key of one payer's share of the charge.
LineKey key_of(Symbol cluster, const Charge& charge, const Stake& stake);
LineKey key_of(const InvoiceLine& line);
/// For a discount or unbillable time, the key of the line that it is taken off. For any other line, its own key.
LineKey parent_key_of(const InvoiceLine& line);

/// A line for each stake, whose hours and costs add up to exactly the whole line's.
std::vector<InvoiceLine> shares_of(const InvoiceLine& whole, const Stakes& stakes);
/// Adds to `total` the hours and the cost of `line`, or takes them off.
void add_line(InvoiceLine& total, const InvoiceLine& line, int sign = 1);

/// What the lines for a period are worked out from.
struct PricingBasis {
  Interval period;
  Terms terms;
  std::vector<Cluster> clusters;
};

/// The lines that, added to `billed`, give `owed`. A cluster's present name and its former ones count as one.
std::vector<InvoiceLine> difference(const std::vector<InvoiceLine>& owed, const std::vector<InvoiceLine>& billed,
                                    const std::map<Symbol, Symbol>& renamed);

/// Applies the filter to lines that were made without it. A line records no nodes, and only what its products have in
/// common. Returns the items of the lines that may match only in part.
std::vector<std::string> filter_lines(std::vector<InvoiceLine>& lines, const std::map<Symbol, Symbol>& renamed,
                                      Filter& filter);

/// A line for each cluster, project, item, rate and payer, in that order. With an `item`, the notes are on it alone.
std::vector<InvoiceLine> make_invoice(std::span<const Cluster> clusters, Interval period, const Terms& terms,
                                      Filter& filter, Notes& notes, Symbol item = {});
/// All lines of a basis, by its own catalogue.
std::vector<InvoiceLine> make_invoice(const PricingBasis& basis, Notes& notes);

}  // namespace gpuacct
