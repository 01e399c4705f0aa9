#include "splits.h"

#include <algorithm>

#include "gpuacct/base/text.h"

namespace gpuacct {

Splits::Splits(const Cluster& cluster, std::string_view label) : by_user_(label == "user") {
  if (label.empty()) return;
  std::string key(label);
  std::ranges::replace_if(key, [](char c) { return !is_letter(c) && !is_digit(c); }, '_');
  for (const LabelSpan& span : cluster.history.labels) {
    const std::string lines = "\n" + span.labels.str();
    Seen& seen = values_[{span.workload, span.project}][span.when.start];
    seen.value = std::max(seen.value, Symbol(before(after(lines, "\n" + key + "="), "\n")));
    seen.until = std::max(seen.until, span.when.end);
  }
}

std::pair<Symbol, Instant> Splits::at(const Usage& usage, Instant when) const {
  const Symbol usual = by_user_ ? usage.user : Symbol();
  const auto found = values_.find({usage.workload.view(), usage.project});
  if (found == values_.end()) return {usual, distant_future};
  const std::map<Instant, Seen>& changes = found->second;
  auto first = changes.upper_bound(usage.when.start);
  if (first != changes.begin() && std::prev(first)->second.until > usage.when.start) --first;
  const auto last = changes.lower_bound(usage.when.end);
  if (first == last) return {usual, distant_future};
  auto next = changes.upper_bound(when);
  const Symbol value = (next == first ? next : std::prev(next))->second.value;
  while (next != last && next->second.value == value) ++next;
  return {value.empty() ? usual : value, next == last ? distant_future : next->first};
}

}  // namespace gpuacct
