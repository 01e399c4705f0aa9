#pragma once

#include <optional>
#include <string_view>

#include "gpuacct/base/fraction.h"
#include "gpuacct/base/time.h"

namespace gpuacct {

/// How one file writes numbers and dates. A value that could be read in two ways (`1,803`, `03/04/2025`) is settled
/// by the other values of the file, or refused.
class Spelling {
 public:
  /// A spreadsheet separates its cells with semicolons only if it writes decimal commas.
  void saw_semicolons() { semicolons_ = true; }
  void saw_number(std::string_view text);
  void saw_date(std::string_view text);

  [[nodiscard]] Fraction number(std::string_view text) const;
  [[nodiscard]] Timestamp date(std::string_view text) const;

 private:
  /// Whether the file's decimals take a comma or a point; nothing if it does not say, or has both.
  [[nodiscard]] std::optional<char> decimal_mark() const;

  bool semicolons_ = false;
  bool english_sign_ = false;  ///< `$` or `£` stands before an amount, as it does where decimals take a point.
  bool comma_groups_ = false;
  bool point_groups_ = false;
  bool decimal_point_ = false;
  bool decimal_comma_ = false;
  bool day_first_ = false;
  bool month_first_ = false;
};

/// Takes a currency's sign or code off either end of an amount, and returns it.
std::string_view take_currency(std::string_view& amount);

}  // namespace gpuacct
