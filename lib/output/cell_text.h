#pragma once

#include <string>

#include "gpuacct/base/time.h"
#include "gpuacct/output/table.h"

namespace gpuacct {

/// A cell's value before any escaping; empty for null. `decimals` is for columns of Kind::number.
inline std::string cell_text(const Cell& cell, const Column& column, int decimals = 6) {
  constexpr int every_decimal = 30;
  if (const auto* const text = cell.as<std::string>()) return *text;
  if (const auto* const flag = cell.as<bool>()) return *flag ? "true" : "false";
  if (const auto* const at = cell.as<Instant>()) return rfc3339(*at);
  const auto* const number = cell.as<Fraction>();
  if (number == nullptr) return {};
  if (column.kind == Column::Kind::money) return number->decimal(2, 2);
  return number->decimal(column.kind == Column::Kind::exact ? every_decimal : decimals);
}

}  // namespace gpuacct
