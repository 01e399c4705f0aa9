#include "gpuacct/quotas/quota_list.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "gpuacct/catalogue/catalogue.h"

namespace gpuacct {
namespace {

bool is_kept(const Quota& quota, Filter& filter) {
  return filter.keeps_project(quota.project) ||
         std::ranges::any_of(quota.members, [&](Symbol member) { return filter.keeps_project(member); });
}

std::optional<Fraction> can_start(const Quota& quota, const Quota* cap) {
  if (quota.reach.quota_class == QuotaClass::committed) return std::nullopt;  // It limits buying, not starting.
  if (cap == nullptr || !cap->limit) return quota.free();
  if (!quota.limit) return cap->free();
  return quota.free() && cap->free() ? std::min(quota.free(), cap->free()) : std::nullopt;
}

}  // namespace

std::optional<Product> product_of(const Quota& quota) {
  return quota.unit ? catalogue::read_name(quota.unit->product.str()).product : std::nullopt;
}

std::vector<QuotaRow> list_quotas(std::span<const Cluster> clusters, Filter& filter) {
  std::vector<QuotaRow> rows;
  for (const Cluster& each : clusters) {
    std::map<Symbol, const Quota*> caps;
    for (const Quota& quota : each.snapshot.quotas) {
      if (quota.reach.quota_class == QuotaClass::all) caps[quota.project] = &quota;
    }
    for (const Quota& quota : each.snapshot.quotas) {
      if (!quota.unit || !is_kept(quota, filter)) continue;
      const auto named = product_of(quota);
      // A limit that names no product holds for all of them.
      if (named && !filter.keeps_product(named)) continue;
      rows.push_back({&each, &quota, named, can_start(quota, caps[quota.project])});
    }
  }
  std::ranges::stable_sort(rows, {}, [](const QuotaRow& row) {
    const Quota& quota = *row.quota;
    return std::tuple(row.cluster, quota.project, quota.reach.quota_class != QuotaClass::all, quota.scope,
                      quota.reach.quota_class, quota.metric);
  });
  return rows;
}

}  // namespace gpuacct
