#include "gpuacct/quotas/quota_diff.h"

#include <algorithm>
#include <map>
#include <set>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/quotas/quota_list.h"

namespace gpuacct {
namespace {

/// The name of the side's only quota. Empty if it has several, or if its scope is a region.
Symbol lone_name(const std::vector<const Quota*>& side) {
  const auto is_like_first = [&](const Quota* quota) {
    return quota->scope == side.front()->scope && quota->reach.region.empty();
  };
  return std::ranges::all_of(side, is_like_first) ? side.front()->scope : Symbol();
}

}  // namespace

ProjectLimits limits_of_one_project(std::span<const Cluster> clusters, Filter& filter) {
  std::set<std::pair<const Cluster*, Symbol>> projects;
  for (const Cluster& each : clusters) {
    for (const Quota& quota : each.snapshot.quotas) {
      for (const Symbol name : quota.project.empty() ? quota.members : std::vector{quota.project}) {
        if (filter.keeps_project(name)) projects.emplace(&each, name);
      }
    }
  }
  std::vector<std::string> names;
  names.reserve(projects.size());
  for (const auto& [each, name] : projects) names.push_back(name.str());
  const std::vector<std::string>& wanted = filter.values().projects;
  if (projects.empty()) fail("it has no quotas{}", wanted.empty() ? "" : " of the project " + quote(wanted.front()));
  if (projects.size() > 1) fail("it has the quotas of {}; name one with --left or --right", abridged(names));
  std::vector<const Quota*> limits;
  for (const Quota& quota : projects.begin()->first->snapshot.quotas) {
    if (quota.covers(projects.begin()->second)) limits.push_back(&quota);
  }
  return {projects.begin()->second, std::move(limits)};
}

std::vector<QuotaDifference> diff_quotas(const std::vector<const Quota*>& left, const std::vector<const Quota*>& right,
                                         Filter& filter) {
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
    const bool has_both = pair.left != nullptr && pair.right != nullptr;
    if (has_both && pair.left->limit == pair.right->limit && pair.left->reach.words == pair.right->reach.words)
      continue;
    if (const auto named = product_of(pair.either()); !named || filter.keeps_product(named))
      differences.push_back(pair);
  }
  std::ranges::stable_sort(differences, {}, [](const QuotaDifference& difference) {
    return std::pair(!difference.either().unit, difference.either().reach.quota_class);
  });
  return differences;
}

}  // namespace gpuacct
