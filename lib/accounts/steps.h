#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gpuacct/accounts/accounts.h"

/// The parts of settling a month.
namespace gpuacct::accounts {

using Lines = std::vector<InvoiceLine>;

/// The month that is being settled, with the lines that it has so far.
struct Bill {
  Accounts& accounts;
  Interval month;
  const PricingBasis& basis;  ///< Its period is the month, or the part of it that has passed.
  const Lines& lines;
  Notes& notes;
};

Lines fees(const Bill& bill);
Lines refunds(const Bill& bill);
Lines credits(const Bill& bill);

/// True for a line whose cost arose bit by bit during its month. The rest fall on the month as a whole.
inline bool accrues(const InvoiceLine& line) { return line.has_hours() && line.cause == Cause::none; }

/// The part of each accruing line's cost that arose before `at`, going by its hours; 0 for the others.
std::vector<Money> costs_before(const PricingBasis& basis, const Lines& lines, Instant at);

/// The dates of each holder of a credit who has a line on the bill, or is in `others`. One who has none is left out.
std::map<Symbol, Interval> dates_of_holders(const Credit& credit, const Bill& bill, std::set<Symbol> others = {});

/// True if the line draws on the holder's credit, or gives something back to it.
bool is_draw(const InvoiceLine& line, const Credit& credit, Symbol holder);

/// What the other months have drawn of the holder's amount for `period`: the earlier ones, and unless `only_earlier`
/// the later ones that are closed. Nothing, with a note, if that cannot be told.
std::optional<Money> drawn_elsewhere(const Credit& credit, Symbol holder, Interval period, const Bill& bill,
                                     bool only_earlier = false);

/// Makes the result incomplete if `name` is in neither the lines nor the projects table, and is nearly one that is.
/// Returns whether it is in either.
bool check_name(const std::string& origin, Symbol name, Symbol Payer::* field, const Bill& bill);
/// The same for all that the entry's holders state. A null `field` above stands for the project.
void check_holders(const Allowance& allowance, const Bill& bill);

}  // namespace gpuacct::accounts
