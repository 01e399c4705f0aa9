#include "splits.h"

#include <algorithm>

#include "gpuacct/base/text.h"

namespace gpuacct {

Splits::Splits(const Cluster& cluster, std::string_view label) {
  if (label.empty()) return;
  std::string key(label);
  std::ranges::replace_if(key, [](char c) { return !is_letter(c) && !is_digit(c); }, '_');
  for (const LabelSpan& span : cluster.labels) {
    const std::string lines = "\n" + span.labels.str();
    Symbol& value = values_[{span.workload, span.project}][span.when.start];
    value = std::max(value, Symbol(before(after(lines, "\n" + key + "="), "\n")));
  }
}

std::pair<Symbol, Instant> Splits::at(const Usage& usage, Instant when) const {
  const auto found = values_.find({usage.workload.view(), usage.project});
  if (found == values_.end()) return {{}, distant_future};
  const std::map<Instant, Symbol>& changes = found->second;
  auto next = changes.upper_bound(when);
  const Symbol value = (next == changes.begin() ? next : std::prev(next))->second;
  while (next != changes.end() && next->second == value) ++next;
  return {value, next == changes.end() ? distant_future : next->first};
}

}  // namespace gpuacct
