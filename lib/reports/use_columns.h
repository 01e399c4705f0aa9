#pragma once

#include <optional>
#include <string>

#include "columns.h"
#include "gpuacct/utilisation/activity.h"

/// What the reports on readings and revenue have in common.
namespace gpuacct::columns {

constexpr Column memory_peak_mib{"gpu_memory_peak_mib", Kind::number, "The most memory in use on its fullest device",
                                 Shown::always,         false,        "?"};

/// A number that has no total, and that a table shows as `?` where it is unknown.
constexpr Column measured(std::string_view name, std::string_view help, Shown how = Shown::always,
                          Kind kind = Kind::number) {
  return {name, kind, help, how, false, "?"};
}

inline Cell in_percent(const std::optional<Fraction>& part) { return part ? Cell(*part * 100) : Cell(); }
inline Cell in_hours(const std::optional<Fraction>& seconds) { return seconds ? Cell(to_hours(*seconds)) : Cell(); }
inline Cell in_cents(const std::optional<Fraction>& amount) { return amount ? Cell(amount->rounded(2)) : Cell(); }
inline Cell ratio(const std::optional<Fraction>& part, const std::optional<Fraction>& whole) {
  return part && whole && !whole->is_zero() ? Cell(*part / *whole) : Cell();
}

inline Cell peak_memory(const Use& use) { return use.memory ? Cell(use.memory->mib) : Cell(); }
/// `samples`, `peaks`, `both`, or nothing.
Cell kind_of_readings(const Use& use);
/// A hostlist.
Cell nodes_of(const WorkloadUse& row);

}  // namespace gpuacct::columns
