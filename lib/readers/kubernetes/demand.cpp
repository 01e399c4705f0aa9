#include "demand.h"

#include <algorithm>

#include "containers.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/quantity.h"

namespace gpuacct::kubernetes {
namespace {

using Totals = decltype(Demand::amounts);

Fraction amount_of(std::string_view name, Value amount) {
  return within(name, [&] { return parse_quantity(amount.scalar()); });
}

/// The API server fills a missing request from the limit in a pod, but not in a template, so that is done here.
Totals totals_of(Value resources) {
  Totals totals;
  for (const auto& [name, amount] : resources["limits"].members()) {
    totals[fmt::format("limits.{}", name)] = totals[fmt::format("requests.{}", name)] = amount_of(name, amount);
  }
  for (const auto& [name, amount] : resources["requests"].members())
    totals[fmt::format("requests.{}", name)] = amount_of(name, amount);
  return totals;
}

}  // namespace

Fraction Demand::of(std::string_view key) const {
  if (key == "pods" || key == "count/pods") return 1;
  auto found = amounts.find(key);
  if (found == amounts.end()) found = amounts.find(fmt::format("requests.{}", key));
  return found == amounts.end() ? Fraction() : found->second;
}

Demand demand_of(Value spec) {
  const auto amounts_of = [](Value container, bool) { return totals_of(container["resources"]); };
  Demand demand{.amounts = effective_request(spec, amounts_of),
                .priority_class = spec["priorityClassName"].scalar(),
                .has_deadline = spec["activeDeadlineSeconds"].exists()};
  for (const auto& [key, amount] : totals_of(spec["resources"])) demand.amounts[key] = amount;
  for (const auto& [name, amount] : spec["overhead"].members()) {
    demand.amounts[fmt::format("requests.{}", name)] += amount_of(name, amount);
    if (const auto limit = demand.amounts.find(fmt::format("limits.{}", name)); limit != demand.amounts.end())
      limit->second += amount_of(name, amount);
  }
  return demand;
}

bool QuotaScope::takes_in(const Demand& demand) const {
  if (name == "Terminating" || name == "NotTerminating") return demand.has_deadline == (name == "Terminating");
  if (name == "BestEffort" || name == "NotBestEffort")
    return (demand.of("cpu").is_zero() && demand.of("memory").is_zero()) == (name == "BestEffort");
  if (name != "PriorityClass") return false;
  if (comparison == "In" || comparison == "NotIn")
    return (std::ranges::count(values, demand.priority_class) > 0) == (comparison == "In");
  return demand.priority_class.empty() == (comparison == "DoesNotExist");
}

std::vector<QuotaScope> scopes_of(Value spec) {
  std::vector<QuotaScope> scopes;
  for (const Value scope : spec["scopes"].items()) scopes.push_back({.name = scope.scalar()});
  for (const Value match : spec["scopeSelector"]["matchExpressions"].items()) {
    scopes.push_back({.name = match["scopeName"].scalar(), .comparison = match["operator"].scalar()});
    for (const Value value : match["values"].items()) scopes.back().values.push_back(value.scalar());
  }
  return scopes;
}

}  // namespace gpuacct::kubernetes
