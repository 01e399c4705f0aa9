#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gpuacct/accounts/accounts.h"
#include "gpuacct/model/finding.h"

namespace gpuacct {

/// How much one holder has used of one credit or budget.
struct Balance {
  enum class Kind : std::uint8_t { credit, budget };

  Symbol name;
  Kind kind = Kind::credit;
  Symbol holder;
  Interval period;  ///< The time that the amount is for.
  Money amount;
  std::optional<Money> used;      ///< Nothing if it is not known, or the month is outside its dates.
  Money at_least;                 ///< What is known to be used, though some of it may be missing.
  std::optional<Money> forecast;  ///< What will have been used at the end of the period, or without one, of the month.
  std::optional<Instant> runs_out;
  std::string currency;
  std::string note;
  Fraction warn_at = 1;
  std::vector<std::pair<Symbol, Payer>> users;  ///< The projects and payers that it is for, as far as they are known.

  [[nodiscard]] std::optional<Money> left() const { return used ? std::optional(amount - *used) : std::nullopt; }
};

/// `month` has all of its lines. Its basis ends where its history does, if it is running, and may lack its clusters if
/// it is closed. Its notes say whether it is complete. A forecast takes usage to go on as it has on average this month.
std::vector<Balance> balances_of(Accounts& accounts, Interval period, const PricedMonth& month, Notes& notes);

/// A finding for each budget that is nearly used up or exceeded.
std::vector<Finding> budget_findings(const std::vector<Balance>& balances, const TimeZone& zone);

}  // namespace gpuacct
