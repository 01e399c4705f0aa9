#include "gpuacct/model/reading.h"

#include <algorithm>
#include <utility>

namespace gpuacct {
namespace {

/// Merges neighbouring records that are `same` into the first of them.
template <typename Record, typename Same, typename Merge>
void fold(std::vector<Record>& records, const Same& same, const Merge& merge) {
  std::size_t kept = 0;
  for (std::size_t index = 0; index < records.size(); ++index) {
    if (kept > 0 && same(records[kept - 1], records[index])) {
      merge(records[kept - 1], records[index]);
    } else if (kept++ != index) {
      records[kept - 1] = std::move(records[index]);
    }
  }
  records.resize(kept);
}

}  // namespace

std::string to_string(Gauge gauge) {
  constexpr std::array names{"activity", "memory", "cpu"};
  return names.at(static_cast<std::size_t>(gauge));
}

void Slot::merge(const Slot& other, Gauge gauge) {
  if (other.empty()) return;
  if (empty()) {
    *this = other;
    return;
  }
  // Where two slots overlap the longer one counts. If they are equally long the higher counts, so that doubt never
  // looks like idleness.
  const auto rank = [](const Slot& slot) { return std::pair(slot.until - slot.from, slot.value); };
  const Slot main = rank(other) > rank(*this) ? other : *this;
  const Slot rest = rank(other) > rank(*this) ? *this : other;
  const std::int64_t overlap = std::max(0, std::min(until, other.until) - std::max(from, other.from));
  const std::int64_t main_time = main.until - main.from;
  const std::int64_t rest_time = rest.until - rest.from - overlap;
  const std::int64_t time = main_time + rest_time;
  const auto mean = static_cast<std::uint32_t>((main_time * main.value + rest_time * rest.value + time / 2) / time);
  *this = {std::min(from, other.from), std::max(until, other.until),
           gauge == Gauge::memory ? std::max(value, other.value) : mean};
}

Interval Reading::when(std::size_t slot) const {
  const Instant begins = start + static_cast<Seconds>(slot) * Slot::length;
  return {begins + slots.at(slot).from, begins + slots.at(slot).until};
}

void Reading::merge(const Reading& other) {
  product = std::max(product, other.product);
  mig = std::max(mig, other.mig);
  shared = shared || other.shared;
  memory_mib = std::max(memory_mib, other.memory_mib);
  for (std::size_t slot = 0; slot < slots.size(); ++slot) slots.at(slot).merge(other.slots.at(slot), gauge);
}

void unite(std::vector<Reading>& readings) {
  std::ranges::sort(readings, [](const Reading& left, const Reading& right) {
    const auto order = left.key() <=> right.key();
    return order == 0 ? left.slots < right.slots : order < 0;
  });
  readings.erase(std::unique(readings.begin(), readings.end()), readings.end());
  fold(
      readings, [](const Reading& left, const Reading& right) { return left.key() == right.key(); },
      [](Reading& kept, const Reading& copy) { kept.merge(copy); });
}

void unite(std::vector<Peak>& peaks) {
  std::ranges::sort(peaks);
  const auto key = [](const Peak& peak) { return std::tie(peak.project, peak.workload, peak.step, peak.when.start); };
  fold(
      peaks, [&](const Peak& left, const Peak& right) { return key(left) == key(right); },
      [](Peak& kept, const Peak& copy) {
        kept.when.end = std::max(kept.when.end, copy.when.end);
        kept.activity = std::max(kept.activity, copy.activity);
        kept.memory_mib = std::max(kept.memory_mib, copy.memory_mib);
        kept.cpu_time = std::max(kept.cpu_time, copy.cpu_time);
        kept.gpus = std::max(kept.gpus, copy.gpus);
      });
}

}  // namespace gpuacct
