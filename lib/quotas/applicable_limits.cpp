#include "applicable_limits.h"

#include <algorithm>
#include <set>

#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"

namespace gpuacct {
namespace {

/// `NVIDIA_A100_80GB` and `nvidia-tesla-a100-80gb` are both `a100-80gb`.
std::string plain_name(std::string_view name) {
  const std::string text = lower(replace_all(name, "_", "-"));
  std::string_view rest = text;
  strip_prefix(rest, "nvidia-");
  strip_prefix(rest, "tesla-");
  strip_suffix(rest, "-vws");
  return std::string(rest);
}

/// The words of a name that its product does not account for. An H100 Mega is an H100 with a quota of its own.
std::set<std::string> extra_words(const std::string& name, const Product& product) {
  std::set<std::string> extra;
  for (const std::string_view word : split(name, '-')) {
    if (!contains(lower(product.name.str()), word)) extra.emplace(word);
  }
  return extra;
}

/// True if both names mean the same card. They must not be shortened: `nvidia-tesla-a100` says which A100 it is, and
/// `a100` does not.
bool are_one_card(std::string_view wanted, std::string_view limited) {
  const auto left = catalogue::read_name(wanted).product;
  const auto right = catalogue::read_name(limited).product;
  return left && right && left->agrees(*right) &&
         extra_words(plain_name(wanted), *left) == extra_words(plain_name(limited), *right);
}

bool counts_need(const Quota& quota, const Need& need) {
  if (!quota.unit) return !need.amount_in(quota).is_zero();
  Unit unit = *quota.unit;
  // A job that names no card may get any flavor of a queue.
  const auto flavor = quota.queue ? catalogue::read_name(unit.product.str()).product : std::nullopt;
  if (flavor) {
    const auto card = names_resource(need) ? std::nullopt : catalogue::read_name(need.type).product;
    if (card && !card->agrees(*flavor)) return false;
    unit.product = {};
  }
  if (names_resource(need)) return unit.resource.str() == need.type && unit.type.empty();
  if (unit.overlay || unit.cut.sharing != Sharing::none) return false;
  if (!unit.type.empty() && unit.type.str() == lower(need.type)) return true;
  const catalogue::Name wanted = catalogue::read_name(need.type);
  if (!unit.product.empty() || !unit.type.empty()) {
    const auto limited = catalogue::read_name(unit.product.str()).product;
    return unit.cut.mig == wanted.mig &&
           (limited ? wanted.product && limited->agrees(*wanted.product) : !wanted.mig.empty());
  }
  if (unit.vendor.empty()) return true;
  // A vendor's resource is for its own cards, and a slice has a resource to itself.
  const Symbol vendor = wanted.product ? catalogue::vendor_of(*wanted.product) : Symbol();
  return unit.vendor == (vendor.empty() ? Symbol("10de") : vendor) && unit.cut.mig == wanted.mig;
}

/// True if a node, a job or a limit shows that the scheduler has a type of exactly this name.
bool knows_type(const Cluster& cluster, Symbol type) {
  const auto is_it = [&](const Unit& unit) { return unit.type == type; };
  const auto offers = [&](const Node& node) { return std::ranges::any_of(node.pools, is_it, &Pool::unit); };
  const auto holds = [&](const Holding& holding) {
    return std::ranges::any_of(holding.placements, [&](const Placement& placement) {
      return std::ranges::any_of(placement.claims, is_it, &Claim::unit);
    });
  };
  return std::ranges::any_of(cluster.snapshot.quotas,
                             [&](const Quota& quota) { return quota.unit && is_it(*quota.unit); }) ||
         std::ranges::any_of(cluster.snapshot.nodes, offers) || std::ranges::any_of(cluster.snapshot.holdings, holds);
}

}  // namespace

ClusterIndex::ClusterIndex(const Cluster& cluster, const Need& need)
    : lists_user(is_member(need.user, {&cluster, 1})),
      has_type(!need.type.empty() && knows_type(cluster, Symbol(lower(need.type)))) {
  for (const Membership& one : cluster.snapshot.memberships) memberships[one.project].push_back(&one);
  for (const Quota& quota : cluster.snapshot.quotas) {
    if (!quota.queue || need.queue.empty()) continue;
    for (const auto& [project, name] : quota.queue->local_names) {
      if (name == need.queue) named_locally.emplace(&quota, project);
    }
    for (const Route& route : quota.queue->routes) {
      if (route.flavor.empty()) without_flavors[route.queue].push_back(&quota);
    }
  }
}

const std::vector<const Membership*>& ClusterIndex::members_of(Symbol project) const {
  static const std::vector<const Membership*> none;
  return memberships.contains(project) ? memberships.at(project) : none;
}

QuotaClass class_of(const Need& need, bool spot) {
  if (lower(need.type).ends_with("vws")) return spot ? QuotaClass::preemptible_workstation : QuotaClass::workstation;
  return spot ? QuotaClass::preemptible : QuotaClass::on_demand;
}

std::vector<const Quota*> regional_limits(const std::vector<const Quota*>& limits, Symbol region, const Need& need,
                                          QuotaClass quota_class) {
  const std::string wanted = plain_name(need.type);
  std::vector<const Quota*> named;
  std::vector<const Quota*> alike;
  for (const Quota* quota : limits) {
    if (!quota->unit || quota->reach.region != region || quota->reach.quota_class != quota_class || wanted.empty())
      continue;
    const std::string limited = plain_name(quota->unit->product.str());
    if (limited == wanted) named.push_back(quota);
    if (are_one_card(need.type, quota->unit->product.str())) alike.push_back(quota);
  }
  return named.empty() ? alike : named;
}

std::vector<const Quota*> limits_on(const std::vector<const Quota*>& limits, const Need& need,
                                    const ClusterIndex& lookup) {
  std::vector<const Quota*> found = limits;
  std::erase_if(found, [&](const Quota* quota) { return !counts_need(*quota, need); });
  // A scheduler's types are separate, however alike the cards are.
  const Symbol type(lower(need.type));
  const auto is_other_type = [&](const Quota* quota) {
    return quota->unit && !quota->unit->type.empty() && quota->unit->type != type;
  };
  if (lookup.has_type) std::erase_if(found, is_other_type);
  return found;
}

std::vector<Route> routes_for(const std::vector<const Quota*>& limits, const Need& need) {
  std::set<Route> routes;
  for (const Quota* quota : limits) {
    if (!quota->queue || !quota->unit || !counts_need(*quota, need)) continue;
    for (const Route& route : quota->queue->routes) {
      const bool is_open = need.queue.empty() || route.queue == need.queue;
      if (route.queue == quota->scope && is_open) routes.insert(route);
    }
  }
  return {routes.begin(), routes.end()};
}

std::vector<const Quota*> limits_along(std::vector<const Quota*> limits, const Route& route) {
  std::erase_if(
      limits, [&](const Quota* quota) { return quota->queue && std::ranges::count(quota->queue->routes, route) == 0; });
  return limits;
}

std::vector<Symbol> only_partitions(Symbol user, const ClusterIndex& lookup, Symbol project) {
  std::vector<Symbol> partitions;
  for (const Membership* one : lookup.members_of(project)) {
    if (one->user != user) continue;
    if (one->partition.empty()) return {};
    partitions.push_back(one->partition);
  }
  return partitions;
}

Submission as_submitted(Need need, const ClusterIndex& lookup, Symbol project) {
  const std::vector<const Membership*>& members = lookup.members_of(project);
  const auto find = [&](Symbol user, Symbol partition) -> const Membership* {
    const auto found = std::ranges::find_if(
        members, [&](const Membership* one) { return one->user == user && one->partition == partition; });
    return found == members.end() ? nullptr : *found;
  };
  const Membership* nearest = find(need.user, need.partition);
  if (nearest == nullptr) {
    need.partition = {};
    nearest = find(need.user, {});
  }
  if (nearest == nullptr) nearest = find({}, {});
  const auto unknown_qos_of = [asked = need.qos](const Membership& one) {
    const Symbol qos = asked.empty() ? one.default_qos : asked;
    return std::ranges::count(one.qos_with_known_limits, qos) > 0 ? Symbol() : qos;
  };
  if (nearest == nullptr) return {std::move(need), true, members.empty() ? Symbol() : unknown_qos_of(*members.front())};
  // Without --user, it is enough that any user of the project may use the QOS.
  const bool is_someones = !need.qos.empty() && nearest->user.empty() &&
                           std::ranges::any_of(members, [&](const Membership* one) { return one->may_use(need.qos); });
  if (need.qos.empty()) need.qos = nearest->default_qos;
  const bool has_qos = is_someones || nearest->may_use(need.qos);
  return {std::move(need), has_qos, unknown_qos_of(*nearest)};
}

std::vector<const Quota*> non_regional_limits(const std::vector<const Quota*>& limits, const Need& need,
                                              const ClusterIndex& lookup) {
  std::vector<const Quota*> applicable = limits_on(limits, need, lookup);
  std::erase_if(applicable, [&](const Quota* quota) {
    if (!quota->reach.user.empty() && quota->reach.user != need.user) return true;
    if (!quota->reach.qos.empty()) return need.qos.empty() ? quota->reach.avoidable : quota->reach.qos != need.qos;
    if (!quota->reach.user.empty()) return quota->reach.partition != need.partition;
    return quota->reach.avoidable && !(names_resource(need) && quota->reach.words.empty());
  });
  std::map<Symbol, int> highest;  // By metric.
  for (const Quota* quota : applicable) highest[quota->metric] = std::max(highest[quota->metric], quota->precedence);
  std::erase_if(applicable, [&](const Quota* quota) { return quota->precedence < highest.at(quota->metric); });
  return applicable;
}

}  // namespace gpuacct
