#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gpuacct/accounts/accounts.h"
#include "gpuacct/accounts/name_index.h"

/// The steps that take a month from priced hours to what is owed.
namespace gpuacct::accounts {

using Lines = std::vector<InvoiceLine>;
using LinesByMonth = std::map<Interval, Lines>;
using Renamed = std::map<Symbol, Symbol>;

/// The month that is being settled, with the lines that it has so far.
struct Bill {
  Accounts& accounts;
  Interval month;
  const PricingBasis& basis;  ///< Its period is the month, or the part of it that has passed.
  const Lines& lines;
  Notes& notes;
  const Bill* carrier = nullptr;  ///< The whole invoice, if the lines are only the charges for one month.
  /// Built on first use, since only fees, credits and budgets need them.
  mutable std::optional<NameIndex> line_index = std::nullopt;
  mutable std::optional<NameIndex> entry_index = std::nullopt;

  [[nodiscard]] const NameIndex& line_names() const { return line_index ? *line_index : line_index.emplace(lines); }
  /// The index of the projects table.
  [[nodiscard]] const NameIndex& entry_names() const {
    return entry_index ? *entry_index : entry_index.emplace(basis.terms.projects.entries());
  }
  [[nodiscard]] const Bill& invoice() const { return carrier != nullptr ? *carrier : *this; }
};

Lines fees(const Bill& bill);
Lines refunds(const Bill& bill);
/// Corrections to the refunds of closed months whose workloads now have another price.
Lines restated_refunds(const Bill& bill);
Lines credits(const Bill& bill);

/// The refund lines of `entries` for one month's usage, leaving out what the `earlier` entries have refunded.
Lines refunds_of(Interval month, const PricingBasis& basis, const std::vector<OneOff>& entries,
                 const std::vector<OneOff>& earlier, const Bill& bill);

/// For each refund among the month's net charges, by its index: the fraction of the refunded usage, by value, that lies
/// before `at`.
std::map<std::size_t, Fraction> refunded_before(const PricingBasis& basis, const Lines& lines, Instant at,
                                                const Renamed& renamed);

/// The lines of this invoice and all others, grouped by the month that they are for, starting with the month of `from`.
LinesByMonth lines_by_month(const Bill& bill, Instant from);
/// One month's lines with their adjustments added in, and without those of credits.
Lines net_charges(const Lines& lines, const Renamed& renamed);

/// True for a line of hours of the invoice's own month, and false for an adjustment.
inline bool accrues(const InvoiceLine& line) { return line.has_hours() && line.cause == Cause::none; }
/// True for a line whose cost built up over time. A fee belongs to the month as a whole.
inline bool is_for_time(const InvoiceLine& line) { return line.has_hours() || line.kind == LineKind::refund; }

/// For each of the month's net charges, the part of its cost that arose before `at`. It is 0 for a fee.
std::vector<Money> costs_before(const PricingBasis& basis, const Lines& lines, Instant at, const Renamed& renamed);

/// Null if there is none.
const Credit* credit_named(Symbol name, const std::vector<Credit>& credits);

/// The credit's dates for each of `holders` who has it.
std::map<Symbol, Interval> dates_of_holders(const Credit& credit, const Bill& bill, const std::set<Symbol>& holders);

/// True if the line draws on the holder's credit, or gives something back to it.
bool is_draw(const InvoiceLine& line, const Credit& credit, Symbol holder, Accounts& accounts);

/// What has been drawn of the holder's amount for `period`: by the invoice's `own` lines, by earlier invoices, and by
/// those that were closed ahead of it. Nothing, with a note, if that cannot be told.
std::optional<Money> drawn_in_all(const Credit& credit, Symbol holder, Interval period, const Bill& bill,
                                  const Lines& own);

/// True if a closed month billed the line to a payer who is no longer in the tables, for a project that is now the
/// holder's. That payer may be the holder under a misspelt name, or somebody who has left.
bool may_be_under_former_name(const InvoiceLine& line, const Credit& credit, Symbol holder, const Bill& bill);
void report_former_name(const InvoiceLine& line, const Credit& credit, Symbol holder, const Bill& bill);

/// Returns whether `name` is in the lines or the projects table. If it is not, but a similar name is, the result is
/// incomplete. A null `field` stands for the project.
bool check_name(const std::string& origin, Symbol name, Symbol Payer::* field, const Bill& bill);
/// Calls `check_name` for each name in the entry's holders.
void check_holders(const Allowance& allowance, const Bill& bill);
/// Checks the credit's holders, its exceptions and its name.
void check_credit(const Credit& credit, const Bill& bill);

}  // namespace gpuacct::accounts
