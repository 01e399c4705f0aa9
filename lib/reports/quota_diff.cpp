#include "gpuacct/reports/quota_diff.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>

#include "columns.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"

namespace gpuacct {
namespace {

using namespace columns;

/// A side's only scope, if that is a quota's name and not a place.
Symbol lone_name(const std::vector<const Quota*>& side) {
  const auto is_like_first = [&](const Quota* quota) {
    return quota->scope == side.front()->scope && quota->region.empty();
  };
  return std::ranges::all_of(side, is_like_first) ? side.front()->scope : Symbol();
}

std::optional<Product> product_of(const Quota& quota) {
  return quota.unit ? catalogue::read_name(quota.unit->product.str()).product : std::nullopt;
}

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
  return quota.unit ? gates.at(static_cast<std::size_t>(quota.quota_class)) : "";
}

}  // namespace

std::vector<const Quota*> limits_of_one_project(std::span<const Cluster> clusters, Filter& filter) {
  std::set<std::pair<const Cluster*, Symbol>> projects;
  for (const Cluster& each : clusters) {
    for (const Quota& quota : each.quotas) {
      for (const Symbol name : quota.project.empty() ? quota.members : std::vector{quota.project}) {
        if (filter.keeps_project(name)) projects.emplace(&each, name);
      }
    }
  }
  std::vector<std::string> names;
  names.reserve(projects.size());
  for (const auto& [each, name] : projects) names.push_back(name.str());
  if (projects.empty()) fail("it has no quotas{}", filter.values().projects.empty() ? "" : " of that --project");
  if (projects.size() > 1) fail("it has the quotas of {}; name one with --left or --right", abridged(names));
  std::vector<const Quota*> limits;
  for (const Quota& quota : projects.begin()->first->quotas) {
    if (quota.covers(projects.begin()->second)) limits.push_back(&quota);
  }
  return limits;
}

std::vector<QuotaDifference> diff_quotas(const std::vector<const Quota*>& left, const std::vector<const Quota*>& right,
                                         bool with_others, Filter& filter) {
  // Quotas are often named after their projects.
  const auto name_of_own = [](const std::vector<const Quota*>& side) {
    const auto own = std::ranges::find_if(
        side, [](const Quota* quota) { return quota->scope == quota->project && quota->members.empty(); });
    return own != side.end() ? (*own)->scope : lone_name(side);
  };
  const Symbol left_name = name_of_own(left);
  const Symbol right_name = name_of_own(right);
  const bool paired = !left_name.empty() && !right_name.empty() && left_name != right_name;
  std::map<std::pair<std::string, Symbol>, QuotaDifference> joined;
  const auto entry = [&](const Quota& quota, Symbol own) -> QuotaDifference& {
    const std::string scope =
        paired && quota.scope == own ? left_name.str() + "," + right_name.str() : quota.scope.str();
    return joined.try_emplace({scope, quota.metric}, QuotaDifference{scope}).first->second;
  };
  for (const Quota* quota : left) entry(*quota, left_name).left = quota;
  for (const Quota* quota : right) entry(*quota, right_name).right = quota;

  std::vector<QuotaDifference> differences;
  for (const auto& [key, pair] : joined) {
    if (limit_of(pair.left) == limit_of(pair.right) || (!pair.either().unit && !with_others)) continue;
    if (const auto named = product_of(pair.either()); !named || filter.keeps_product(named))
      differences.push_back(pair);
  }
  std::ranges::stable_sort(differences, {}, [](const QuotaDifference& difference) {
    return std::pair(!difference.either().unit, difference.either().quota_class);
  });
  return differences;
}

Table differences_table(const std::vector<QuotaDifference>& differences) {
  using Row = QuotaDifference;
  return tabulate<Row>(
      {{{"scope", Kind::text, "A region, global, or the quota's name"}, [](const Row& r) -> Cell { return r.scope; }},
       {{"metric", Kind::text, "The platform's name for what is limited"},
        [](const Row& r) -> Cell { return r.either().metric; }},
       {{"product", Kind::text, "The card, if the limit is for one", Shown::wide},
        [](const Row& r) -> Cell { return name_of(product_of(r.either())); }},
       {{"class", Kind::text, "on-demand, all, preemptible, workstation or committed"},
        [](const Row& r) -> Cell { return to_string(r.either().quota_class); }},
       {{"left", Kind::number, "A's limit, or the word unlimited; null if A lacks the metric"},
        [](const Row& r) { return limit_of(r.left); }},
       {{"right", Kind::number, "B's limit, likewise"}, [](const Row& r) { return limit_of(r.right); }},
       {{"gates", Kind::text, "What a limit on GPUs of this class stands in the way of", Shown::optional},
        describe_gate}},
      differences);
}

}  // namespace gpuacct
