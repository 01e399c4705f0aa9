#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gpuacct/base/time.h"
#include "gpuacct/billing/invoice.h"

/// What the operator decides about money beside the prices.
namespace gpuacct {

/// A fee, money given back, or the refund of a workload.
struct OneOff {
  std::string origin;
  Interval month;  ///< The month of the invoice that it goes on.
  Symbol project;
  Symbol cluster;  ///< Empty if the project's name is enough.
  Symbol item;
  Money amount;
  Symbol refund;  ///< The workload, if it is a refund; it then has no item or amount.
  Interval when;  ///< The part of the workload's time that is refunded.
  std::string reason;
};

/// Whose charges a credit or a budget is for. All that is stated has to match, in any letter case.
struct Holders {
  static constexpr std::string_view each = "*";

  std::vector<Symbol> projects;
  Payer payer;

  /// True if some field is `each`, so that every value of it is a holder of its own.
  [[nodiscard]] bool is_for_each() const;
  /// The name of the holder who has this charge, such as its PI. Nothing if the charge is not theirs.
  [[nodiscard]] std::optional<Symbol> of(Symbol project, const Payer& paying) const;
  [[nodiscard]] std::optional<Symbol> of(const InvoiceLine& line) const;
  /// The stated fields, joined into one name.
  [[nodiscard]] Symbol name() const;
};

enum class Every : std::uint8_t { never, month, year };

/// An amount that its holders' charges use up.
struct Allowance {
  std::string origin;
  Symbol name;
  Holders holders;
  Money amount;
  Interval when;
  Every every = Every::never;

  /// The part of `dates` that shares one amount with `month`. A year begins with the month in which the dates do, or
  /// else in January.
  [[nodiscard]] Interval period_of(Interval month, Interval dates, const TimeZone& zone) const;
};

struct Credit : Allowance {
  bool from_first_invoice = false;     ///< Each holder's dates begin with the month of their first charge.
  std::optional<std::int64_t> months;  ///< How many months those dates last.
  std::vector<Symbol> except_items;
  Symbol paid_by;                   ///< The sponsor, who owes what is drawn.
  std::vector<std::string> emails;  ///< The sponsor's.

  /// False for a line of an item, or of a product, that is excepted.
  [[nodiscard]] bool pays_for(const InvoiceLine& line) const;
};

struct Budget : Allowance {
  Fraction warn_at{4, 5};  ///< `check` warns once this part of it is used.
};

struct AccountTables {
  std::vector<OneOff> charges;
  std::vector<Credit> credits;  ///< In the order in which they are drawn on.
  std::vector<Budget> budgets;

  /// True if the tables can add a line to an invoice for that time.
  [[nodiscard]] bool bear_on(Interval period) const;
};

/// Refuses two credits or budgets of one name, and two refunds of one workload.
void check_tables(const AccountTables& tables);

/// `count` months later, from the start of the month that has `at`.
Instant months_after(Instant at, std::int64_t count, const TimeZone& zone);

/// Equal in any letter case.
bool is_same_name(Symbol left, Symbol right);

}  // namespace gpuacct
