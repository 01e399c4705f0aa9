#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gpuacct/accounts/accounts.h"

/// The parts of settling a month.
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

  [[nodiscard]] const Bill& invoice() const { return carrier != nullptr ? *carrier : *this; }
};

Lines fees(const Bill& bill);
Lines refunds(const Bill& bill);
/// What the refunds of closed months have to change by, now that their workloads have another price.
Lines restated_refunds(const Bill& bill);
Lines credits(const Bill& bill);

/// What the entries give back of one month, once the `earlier` ones have had theirs.
Lines refunds_of(Interval month, const PricingBasis& basis, const std::vector<OneOff>& entries,
                 const std::vector<OneOff>& earlier, const Bill& bill);

/// The lines of the bill's invoice and of the others, by the month that they are about, from the one that has `from`.
LinesByMonth lines_by_month(const Bill& bill, Instant from);
/// One month's lines with their adjustments added in, and without those of credits.
Lines net_charges(const Lines& lines, const Renamed& renamed);

/// True for a line of the invoice's own hours.
inline bool accrues(const InvoiceLine& line) { return line.has_hours() && line.cause == Cause::none; }
/// True for a line whose cost arose bit by bit. The rest fall on the month as a whole.
inline bool is_for_time(const InvoiceLine& line) { return line.has_hours() || line.kind == LineKind::refund; }

/// The part of each such line's cost that arose before `at`, going by its hours or a refund's dates; 0 for the others.
/// The lines are the net charges for the month of `basis`.
std::vector<Money> costs_before(const PricingBasis& basis, const Lines& lines, Instant at, const Renamed& renamed);

/// Null if there is none.
const Credit* credit_named(Symbol name, const std::vector<Credit>& credits);

/// The dates of those of the holders who have the credit.
std::map<Symbol, Interval> dates_of_holders(const Credit& credit, const Bill& bill, const std::set<Symbol>& holders);

/// True if the line draws on the holder's credit, or gives something back to it.
bool is_draw(const InvoiceLine& line, const Credit& credit, Symbol holder, Accounts& accounts);

/// What has been drawn of the holder's amount for `period`: by the invoice's `own` lines, by earlier invoices, and by
/// those that were closed ahead of it. Nothing, with a note, if that cannot be told.
std::optional<Money> drawn_in_all(const Credit& credit, Symbol holder, Interval period, const Bill& bill,
                                  const Lines& own);

/// True if the line is of a closed month and of a project that is now the holder's, and the tables no longer know its
/// payer. That may be the holder under a name that has been corrected, or somebody who has left.
bool may_be_under_former_name(const InvoiceLine& line, const Credit& credit, Symbol holder, const Bill& bill);
void report_former_name(const InvoiceLine& line, const Credit& credit, Symbol holder, const Bill& bill);

/// Makes the result incomplete if `name` is in neither the lines nor the projects table, and is nearly one that is.
/// Returns whether it is in either.
bool check_name(const std::string& origin, Symbol name, Symbol Payer::* field, const Bill& bill);
/// The same for all that the entry's holders state. A null `field` above stands for the project.
void check_holders(const Allowance& allowance, const Bill& bill);
/// That, and the credit's exceptions and name.
void check_credit(const Credit& credit, const Bill& bill);

}  // namespace gpuacct::accounts
