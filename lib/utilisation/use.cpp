#include <algorithm>

#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "gpuacct/utilisation/activity.h"

namespace gpuacct {
namespace {

Fraction total_of(const std::map<std::int64_t, Fraction>& levels) {
  Fraction total;
  for (const auto& [level, seconds] : levels) total += seconds;
  return total;
}

/// Adds to a total of whatever terms are known.
void add_any(std::optional<Fraction>& total, const std::optional<Fraction>& term) {
  if (term) total = total.value_or(0) + *term;
}

}  // namespace

std::optional<std::int64_t> slice_memory_mib(Symbol profile) {
  const auto gigabytes = to_integer(before(after(profile.str(), "g."), "gb"));
  if (!gigabytes || *gigabytes < 1 || *gigabytes > 100'000) return std::nullopt;
  return *gigabytes * 1'000'000'000 / mebibyte;
}

std::optional<Fraction> MemoryPeak::part() const {
  return of_mib ? std::optional(Fraction(mib, *of_mib)) : std::nullopt;
}

std::optional<Fraction> Use::coverage() const {
  return device_seconds > 0 ? std::optional(sampled_seconds / device_seconds.value_or(1)) : std::nullopt;
}

std::optional<Fraction> Use::mean() const {
  return levels.empty() ? std::nullopt : std::optional(busy_seconds / total_of(levels));
}

std::optional<Fraction> Use::p95() const {
  Fraction left = total_of(levels) * Fraction(95, 100);
  for (const auto& [level, seconds] : levels) {
    left -= seconds;
    if (left <= 0) return Fraction(level, 1000);
  }
  return std::nullopt;
}

Use& Use::operator+=(const Use& other) {
  add_known(gpu_seconds, other.gpu_seconds);
  add_known(device_seconds, other.device_seconds);
  sampled_seconds += other.sampled_seconds;
  for (const auto& [level, seconds] : other.levels) levels[level] += seconds;
  busy_seconds += other.busy_seconds;
  peak = std::max(peak, other.peak);
  has_step_peaks = has_step_peaks || other.has_step_peaks;
  shared = shared || other.shared;
  const auto fullness = [](const MemoryPeak& of) { return std::pair(of.part(), of.mib); };
  if (other.memory && (!memory || fullness(*other.memory) > fullness(*memory))) memory = other.memory;
  add_any(idle_gpu_seconds, other.idle_gpu_seconds);
  add_any(idle_cost, other.idle_cost);
  idle_unsized = idle_unsized || other.idle_unsized;
  idle_unpriced = idle_unpriced || other.idle_unpriced;
  cpu_seconds += other.cpu_seconds;
  cores_used += other.cores_used;
  cores_requested += other.cores_requested;
  return *this;
}

}  // namespace gpuacct
