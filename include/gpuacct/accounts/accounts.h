#pragma once

#include <map>
#include <string>
#include <vector>

#include "gpuacct/accounts/tables.h"

namespace gpuacct {

/// The lines of hours of an open month, with the adjustments that it carries.
struct PricedMonth {
  PricingBasis basis;
  std::vector<InvoiceLine> lines;
  Notes notes;
};

/// Where other months come from: the ledger, or the inputs read again. Months are those of the present time zone.
class MonthSource {
 public:
  virtual ~MonthSource() = default;

  /// Prices an open month, with no filter.
  virtual PricedMonth price(Interval month) = 0;
  /// The start of the earliest history.
  virtual Instant first_instant() = 0;
  /// True if that is where the site's records begin, and not merely the files that were given.
  [[nodiscard]] virtual bool has_all_records() const = 0;
  /// The present name of each cluster that had another.
  virtual std::map<Symbol, Symbol> renamed() = 0;

  /// Oldest first.
  virtual std::vector<Interval> closed_months() = 0;
  virtual std::vector<InvoiceLine> closed_lines(Interval month) = 0;
  /// The usage and terms that the month was closed with. If `is_adjusted`, they include its later adjustments.
  virtual PricingBasis closed_basis(Interval month, bool is_adjusted) = 0;
  /// The tables that the month was closed with. If `is_adjusted`, those of its latest correction.
  virtual AccountTables closed_tables(Interval month, bool is_adjusted) = 0;
};

/// The one-off charges of a month, even if the tables were read in another time zone.
std::vector<OneOff> charges_in(const AccountTables& tables, Interval month);

/// A month with all of its lines.
struct SettledMonth {
  Interval period;
  std::vector<InvoiceLine> lines;
  bool is_closed = false;
  bool has_gap = false;
  std::string why_incomplete;  ///< Empty if it is complete.
};

/// From priced hours to what is owed: one-off charges, in shares, and then credits. What a month draws on a credit
/// depends on other months, which are taken as they were closed, or else worked out once from the source.
class Accounts {
 public:
  /// Keeps references to all three.
  Accounts(const AccountTables& tables, const Terms& terms, MonthSource& source);

  [[nodiscard]] const AccountTables& tables() const { return tables_; }
  [[nodiscard]] const Terms& terms() const { return terms_; }
  MonthSource& source() { return source_; }

  /// The month's fees and refunds. `lines` are its lines of hours, from `basis`.
  std::vector<InvoiceLine> one_offs(Interval month, const PricingBasis& basis, const std::vector<InvoiceLine>& lines,
                                    Notes& notes);
  /// All of the month's lines without hours: its fees and refunds, changes to earlier refunds, and then credits.
  std::vector<InvoiceLine> settle(Interval month, const PricingBasis& basis, const std::vector<InvoiceLine>& lines,
                                  Notes& notes);

  const SettledMonth& month(Interval month);
  /// The months from the one that contains `from` up to `before`, oldest first.
  std::vector<const SettledMonth*> months(Instant from, Interval before);
  /// Oldest first.
  std::vector<const SettledMonth*> closed_months();
  [[nodiscard]] bool is_closed(Interval month) const;
  /// The closed months after `month`. Empty if `month` is closed itself, since its figures then stay as they were.
  std::vector<const SettledMonth*> closed_ahead_of(Interval month);
  /// The usage and terms that a month's hours are priced from. If `is_adjusted`, they include its adjustments.
  PricingBasis basis_of(Interval month, bool is_adjusted);
  /// For a closed month, the credits that it was closed with; else the present ones.
  const std::vector<Credit>& credits_of(Interval month);

  /// The month that a line is about, even if it was closed in another time zone.
  [[nodiscard]] Interval month_used(const InvoiceLine& line) const;
  /// `2025-10`.
  [[nodiscard]] std::string name_of(Interval month) const { return terms_.zone.format(month.start, "%Y-%m"); }

 private:
  const AccountTables& tables_;
  const Terms& terms_;
  MonthSource& source_;
  std::vector<Interval> closed_;
  std::map<Interval, SettledMonth> months_;
  std::map<Interval, std::vector<Credit>> closed_credits_;
};

}  // namespace gpuacct
