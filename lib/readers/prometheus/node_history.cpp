#include "node_history.h"

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"
#include "kubernetes/resources.h"
#include "sweep.h"

namespace gpuacct::prometheus {
namespace {

/// While labels come and go a node has several series at once. The one that names a product, and then the fullest,
/// is taken.
bool says_less(const kubernetes::Labels& left, const kubernetes::Labels& right) {
  const auto rank = [](const kubernetes::Labels& labels) {
    return std::tuple(!labels.text("nvidia_com_gpu_product").empty(), labels.all().size(), labels.all());
  };
  return rank(left) < rank(right);
}

/// Series that name different cards at one instant say nothing that can be billed.
bool contradict(const std::vector<const NodeFact*>& facts) {
  std::optional<Product> named;
  for (const NodeFact* fact : facts) {
    if (!fact->labels || fact->labels->text("nvidia_com_gpu_product").empty()) continue;
    const auto product = catalogue::read_name(fact->labels->text("nvidia_com_gpu_product")).product;
    if (named && product && !named->agrees(*product)) return true;
    if (product) named = product;
  }
  return false;
}

std::vector<Pool> pools_of(const std::vector<const NodeFact*>& facts, const std::set<Unit>& requested) {
  static const kubernetes::Labels none;
  const kubernetes::Labels* labels = &none;
  std::map<Unit, std::optional<std::int64_t>> capacities;
  for (const NodeFact* fact : facts) {
    if (!fact->labels) {
      const kubernetes::Resource resource = kubernetes::classify(fact->resource.str());
      if (resource.kind != kubernetes::Resource::Kind::gpu) continue;
      auto& capacity = capacities[resource.unit];
      capacity = std::max(capacity.value_or(0), fact->capacity);
    } else if (says_less(*labels, *fact->labels)) {
      labels = fact->labels.get();
    }
  }
  if (contradict(facts)) labels = &none;
  const auto unrecorded = capacities.empty() ? std::nullopt : std::optional<std::int64_t>(0);
  for (const Unit& unit : requested) capacities.emplace(unit, unrecorded);
  if (!labels->text("nvidia_com_gpu_product").empty())
    capacities.emplace(kubernetes::classify("nvidia.com/gpu").unit, unrecorded);
  std::vector<Pool> pools;
  pools.reserve(capacities.size());
  for (const auto& [unit, capacity] : capacities)
    pools.push_back({.unit = unit, .capacity = capacity, .usable = capacity.value_or(0)});
  kubernetes::apply_labels(*labels, pools);
  // Slices that were asked for at some other time do not show that `nvidia.com/gpu` meant whole cards at this one.
  for (Pool& pool : pools) {
    if (!unrecorded && pool.unit.product.empty() && pool.unit.cut.mig.empty()) pool.unit.cut.mig_stated = false;
  }
  return pools;
}

}  // namespace

void add_node_history(Symbol node, const std::vector<NodeFact>& facts, const std::set<Unit>& requested,
                      std::vector<NodeSpan>& history) {
  std::vector<const NodeFact*> spans;
  spans.reserve(facts.size());
  for (const NodeFact& fact : facts) spans.push_back(&fact);
  // Many pods repeat one node's labels, so most stretches have been worked out before.
  std::map<std::set<std::tuple<const kubernetes::Labels*, Symbol, std::int64_t>>, std::vector<Pool>> known;
  sweep(spans, [&](Interval when, const std::vector<const NodeFact*>& current) {
    decltype(known)::key_type key;
    for (const NodeFact* fact : current) key.emplace(fact->labels.get(), fact->resource, fact->capacity);
    const auto [entry, is_new] = known.try_emplace(std::move(key));
    if (is_new) entry->second = within("node " + quote(node.str()), [&] { return pools_of(current, requested); });
    const std::vector<Pool>& pools = entry->second;
    if (!history.empty() && history.back().node == node && history.back().when.end == when.start &&
        history.back().pools == pools) {
      history.back().when.end = when.end;
    } else if (!pools.empty()) {
      history.push_back({node, when, pools});
    }
  });
}

}  // namespace gpuacct::prometheus
