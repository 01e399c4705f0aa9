#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/base/time.h"
#include "gpuacct/output/table.h"
#include "gpuacct/output/template.h"

/// The page is lists of rows. Each row says under which settings of the filters it is shown, and a total is a row that
/// is shown under just one. So the script needs to add nothing up.
namespace gpuacct::page {

/// A setting of the filters. One that is empty is off.
struct Choice {
  std::string cluster;
  std::string product;
  std::string project;
  std::string free;  ///< `whole` or `any`.

  friend auto operator<=>(const Choice&, const Choice&) = default;
};

/// For each filter, the values under which a row is shown; the empty one stands for "off". A filter without any values
/// has no bearing on the row.
struct Scope {
  using Values = std::vector<std::string>;

  Values clusters = {};
  Values products = {};
  Values projects = {};
  Values free = {};
  Values nodes = {};
  Values months = {};

  /// A scope that matches only this setting of the filters, with no node picked.
  static Scope only(const Choice& choice);
  /// Every setting under which the row is shown.
  [[nodiscard]] std::vector<Choice> choices() const;
};

/// The values for a row that is shown when the filter is off or set to `name`.
Scope::Values off_or(std::string_view name);
/// Adds the name, unless `values` has it already.
void add_value(Scope::Values& values, std::string_view name);

/// A row with its `marker`, and with `narrow` unless it is shown while all filters are off. `key` tells it from the
/// others of its list, and stays the same from one renewal to the next.
Fields row_for(std::string_view key, const Scope& scope);
/// Gives each row its place in the order of each column. `cells` has the values of each row.
void add_ranks(std::vector<Fields>& rows, const std::vector<std::vector<Cell>>& cells);

/// With all but letters, digits, `.`, `_` and `-` as percent codes.
std::string url_word(std::string_view text);
/// Sets `field` to the name, and `field_link` to the address that picks it.
void put_link(Fields& fields, const std::string& field, std::string_view name);
/// Sets `field` for a person, and `field_iso` for the script.
void put_time(Fields& fields, const std::string& field, Instant at, const TimeZone& zone);
/// The value that turns a section of a template on or off.
inline std::string flag(bool is_set) { return is_set ? "yes" : ""; }

/// A sum of which some terms may be unknown.
struct Total {
  Fraction known;
  bool has_known = false;
  bool has_unknown = false;

  void add(const std::optional<Fraction>& term);
  /// Nothing if no term is known.
  [[nodiscard]] std::optional<Fraction> value() const {
    return has_unknown && !has_known ? std::nullopt : std::optional(known);
  }
  /// `12.5`, `at least 12.5` or `unknown`.
  [[nodiscard]] std::string as_number() const;
  [[nodiscard]] std::string as_money() const;
};

/// `20,104.65`.
std::string money_text(const Fraction& amount);
/// `1,204.5`, with two decimals at most.
std::string number_text(const Fraction& number);
/// `1 GPU`, `at least 2.5 GPUs`.
std::string gpus_text(const Total& gpus);
/// The percentage of `whole`, from 0 to 100, for a width in CSS.
std::string percent_of(const Fraction& part, const Fraction& whole);

}  // namespace gpuacct::page
