#include "changed_months.h"

#include <algorithm>

#include "gpuacct/history/reach.h"

namespace gpuacct {

const ChangedMonths::Change* ChangedMonths::change_of(ClusterKey cluster, const Pricing& pricing) {
  // Each month knows the names of its own time, but only virtual machines have projects with other names.
  const bool has_names = traits_of(cluster.platform).bills_gpus_alone;
  const Rules rules{gap_tolerance_, has_names ? pricing.names_until : Rules().names_until};
  const auto [entry, is_new] = changes_.try_emplace({cluster, pricing.mark, rules.names_until});
  std::optional<Change>& change = entry->second;
  if (const auto time = is_new ? batches_.time_changed(cluster, pricing.mark, end_, rules) : std::nullopt) {
    change.emplace();
    change->before = reconcile(batches_.read(cluster, *time, rules, pricing.mark), rules);
    change->after = reconcile(batches_.read(cluster, *time, rules), rules);
    change->differences = time_of_differences(change->before, change->after);
  }
  return change ? &*change : nullptr;
}

bool ChangedMonths::may_have_changed(Interval period, const Pricing& pricing) {
  if (clusters_.empty()) clusters_ = batches_.clusters({.event = 0});  // Also those of which all is retracted.
  return std::ranges::any_of(clusters_, [&](ClusterKey cluster) {
    const Change* const change = change_of(cluster, pricing);
    return change != nullptr && (change->differences.overlap(period) > 0 ||
                                 differ_around(change->before, change->after, period, pricing.hosts));
  });
}

}  // namespace gpuacct
