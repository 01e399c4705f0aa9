#include "gpuacct/reports/quotas.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "columns.h"
#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"

namespace gpuacct {
namespace {

using namespace columns;

bool is_kept(const Quota& quota, Filter& filter) {
  return filter.keeps_project(quota.project) ||
         std::ranges::any_of(quota.members, [&](Symbol member) { return filter.keeps_project(member); });
}

std::optional<Fraction> can_start(const Quota& quota, const Quota* cap) {
  if (quota.quota_class == QuotaClass::committed) return std::nullopt;  // It gates buying, not starting.
  if (cap == nullptr || !cap->limit) return quota.free();
  if (!quota.limit) return cap->free();
  return quota.free() && cap->free() ? std::min(quota.free(), cap->free()) : std::nullopt;
}

Cell describe_reach(const QuotaRow& row) {
  std::vector<std::string> parts;
  for (const Symbol member : row.quota->members) parts.push_back(member.str());
  if (!row.quota->applies_to.empty()) parts.push_back(row.quota->applies_to);
  return join(parts, ", ");
}

}  // namespace

std::vector<QuotaRow> list_quotas(std::span<const Cluster> clusters, Filter& filter) {
  std::vector<QuotaRow> rows;
  for (const Cluster& each : clusters) {
    std::map<Symbol, const Quota*> caps;
    for (const Quota& quota : each.quotas) {
      if (quota.quota_class == QuotaClass::all) caps[quota.project] = &quota;
    }
    for (const Quota& quota : each.quotas) {
      if (!quota.unit || !is_kept(quota, filter)) continue;
      const auto named = catalogue::read_name(quota.unit->product.str()).product;
      // A limit that names no product holds for all of them.
      if (named && !filter.keeps_product(named)) continue;
      rows.push_back({&each, &quota, named, can_start(quota, caps[quota.project])});
    }
  }
  std::ranges::stable_sort(rows, {}, [](const QuotaRow& row) {
    const Quota& quota = *row.quota;
    return std::tuple(row.cluster, quota.project, quota.quota_class != QuotaClass::all, quota.scope, quota.quota_class,
                      quota.metric);
  });
  return rows;
}

Table quota_table(const std::vector<QuotaRow>& rows) {
  return tabulate<QuotaRow>(
      {{platform, [](const QuotaRow& r) -> Cell { return to_string(r.cluster->platform); }},
       {cluster, [](const QuotaRow& r) -> Cell { return r.cluster->name; }},
       {shown(project, Shown::optional), [](const QuotaRow& r) -> Cell { return r.quota->project; }},
       {{"scope", Kind::text, "A region, global, or the quota's name"},
        [](const QuotaRow& r) -> Cell { return r.quota->scope; }},
       {{"metric", Kind::text, "The platform's name for what is limited"},
        [](const QuotaRow& r) -> Cell { return r.quota->metric; }},
       {{"product", Kind::text, "The card, if the limit is for one", Shown::optional},
        [](const QuotaRow& r) -> Cell { return name_of(r.product); }},
       {{"class", Kind::text, "What it gates: on-demand, preemptible, workstation, committed or all", Shown::optional},
        [](const QuotaRow& r) -> Cell { return to_string(r.quota->quota_class); }},
       {{"limit", Kind::number, "In the platform's units; null if unlimited", Shown::always, false, "unlimited"},
        [](const QuotaRow& r) -> Cell { return r.quota->limit; }},
       {{"unlimited", Kind::flag, "True if there is no limit", Shown::wide},
        [](const QuotaRow& r) -> Cell { return !r.quota->limit; }},
       {{"used", Kind::number, "What counts against it; null if the input does not say", Shown::always, false, "?"},
        [](const QuotaRow& r) -> Cell { return r.quota->used; }},
       {{"free", Kind::number, "The limit less what is used, never below 0"},
        [](const QuotaRow& r) -> Cell { return r.quota->free(); }},
       {{"can_start", Kind::number, "The same, capped by the limit on all regions together", Shown::wide},
        [](const QuotaRow& r) -> Cell { return r.can_start; }},
       {{"applies_to", Kind::text, "The projects that share it, or the pods that it counts", Shown::optional},
        describe_reach}},
      rows);
}

}  // namespace gpuacct
