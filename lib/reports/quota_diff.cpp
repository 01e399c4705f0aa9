#include "gpuacct/reports/quota_diff.h"

#include <array>

#include "columns.h"
#include "gpuacct/quotas/quota_list.h"

namespace gpuacct {
namespace {

using namespace columns;

Cell limit_of(const Quota* quota) {
  if (quota == nullptr) return {};
  return quota->limit ? Cell(*quota->limit) : Cell("unlimited");
}

Cell describe_gate(const QuotaDifference& difference) {
  constexpr std::array gates{"starting ordinary work",
                             "starting any work, in all regions together",
                             "Spot and preemptible VMs only",
                             "virtual workstations only",
                             "preemptible virtual workstations only",
                             "buying commitments only, not starting VMs"};
  const Quota& quota = difference.either();
  if (difference.left != nullptr && difference.right != nullptr &&
      difference.left->reach.words != difference.right->reach.words) {
    const auto reach = [](const Quota* side) { return side->reach.words.empty() ? "all work" : side->reach.words; };
    return fmt::format("left: {}; right: {}", reach(difference.left), reach(difference.right));
  }
  return quota.unit ? gates.at(static_cast<std::size_t>(quota.reach.quota_class)) : "";
}

}  // namespace

Table differences_table(const std::vector<QuotaDifference>& differences) {
  using Row = QuotaDifference;
  return tabulate<Row>(
      {{limit_scope, [](const Row& r) -> Cell { return r.scope; }},
       {limit_metric, [](const Row& r) -> Cell { return r.either().metric; }},
       {shown(limit_product, Shown::wide), [](const Row& r) -> Cell { return name_of(product_of(r.either())); }},
       {shown(limit_class, Shown::optional),
        [](const Row& r) -> Cell { return to_string(r.either().reach.quota_class); }},
       {{"left", Kind::number, "A's limit, or the word unlimited; null if A lacks the metric"},
        [](const Row& r) { return limit_of(r.left); }},
       {{"right", Kind::number, "B's limit, likewise"}, [](const Row& r) { return limit_of(r.right); }},
       {{"gates", Kind::text,
         "What a limit on GPUs of this class stands in the way of, or what each side counts if that differs",
         Shown::needed_if_varied},
        describe_gate}},
      differences);
}

}  // namespace gpuacct
