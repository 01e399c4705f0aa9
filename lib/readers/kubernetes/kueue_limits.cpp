#include "kueue_limits.h"

#include <algorithm>

#include "client.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "queue_tree.h"

namespace gpuacct::kubernetes::kueue_limits {
namespace {

/// A queue or a cohort, for one flavor of one resource.
struct Branch {
  Allowance allowance;
  Branch* above = nullptr;
  std::vector<Branch*> below;
  Fraction owned;  ///< Its nominal quota, and what those below it lend.
  Fraction used;   ///< For a cohort, only what those below it use beyond what they keep.

  /// The part of its quota that it does not lend.
  [[nodiscard]] Fraction kept() const { return allowance.lending ? not_negative(owned - *allowance.lending) : 0; }

  void add_up() {
    owned = allowance.nominal;
    for (Branch* each : below) {
      each->add_up();
      owned += each->owned - each->kept();
      used += not_negative(each->used - each->kept());
    }
  }

  /// The most that it could have, if no other queue used any.
  [[nodiscard]] Fraction ceiling() const {
    if (above == nullptr) return owned;
    const Fraction all = kept() + above->ceiling();
    return allowance.borrowing ? std::min(all, owned + *allowance.borrowing) : all;
  }

  [[nodiscard]] Fraction left() const {
    if (above == nullptr) return owned - used;
    const Fraction all = not_negative(kept() - used) + above->left();
    return allowance.borrowing ? std::min(all, owned + *allowance.borrowing - used) : all;
  }
};

/// All queues and cohorts, for one flavor of one resource.
class Forest {
 public:
  std::map<std::string, Branch> queues;
  std::map<std::string, Branch> cohorts;

  Forest(const Queues& all, const Goods& goods) : all_(all), goods_(goods) {
    for (const auto& [name, holder] : all.cohorts) cohort(name);
    for (const auto& [name, holder] : all.queues) {
      if (!holder->allowances.contains(goods)) continue;
      Branch& branch = queues[name];
      if (holder->used && holder->used->contains(goods)) branch.used = holder->used->at(goods);
      plant(branch, *holder);
    }
    for (auto* const branches : {&queues, &cohorts}) {
      for (auto& [name, branch] : *branches) {
        if (branch.above == nullptr) branch.add_up();
      }
    }
  }

  static const Branch* root_of(const Branch* branch) {
    return branch->above == nullptr ? branch : root_of(branch->above);
  }

 private:
  Branch& cohort(const std::string& name) {
    const auto [entry, is_new] = cohorts.try_emplace(name);
    if (is_new && all_.cohorts.contains(name)) plant(entry->second, *all_.cohorts.at(name));
    return entry->second;
  }

  void plant(Branch& branch, const Holder& holder) {
    if (holder.allowances.contains(goods_)) branch.allowance = holder.allowances.at(goods_);
    if (holder.cohort.empty()) return;
    Branch& above = cohort(holder.cohort);
    if (root_of(&above) == &branch) return;  // Cohorts can be made to form a ring.
    branch.above = &above;
    above.below.push_back(&branch);
  }

  const Queues& all_;
  const Goods& goods_;
};

/// The ways in which a job can get the queue's GPUs while using this flavor of this resource.
std::vector<Route> routes_for(const std::string& queue, const Holder& holder, const Goods& goods) {
  const Allowance& own = holder.allowances.at(goods);
  std::set<Route> routes;
  for (const auto& [other, allowance] : holder.allowances) {
    // A job may get any flavor of another resource group, so the largest is used.
    if (other.second == goods.second && allowance.nominal > own.nominal && allowance.group == own.group &&
        std::ranges::none_of(holder.allowances, [&](const auto& each) {
          return each.second.group == own.group && limit_on(each.first.second).unit;
        }))
      return {};
    if (limit_on(other.second).unit && (allowance.group != own.group || other.first == goods.first))
      routes.insert({Symbol(queue), Symbol(other.first)});
  }
  if (limit_on(goods.second).unit) return {{Symbol(queue), Symbol(goods.first)}};
  return {routes.begin(), routes.end()};
}

Quota queue_limit(const std::string& name, const Holder& holder, const Goods& goods, const Branch& branch) {
  Quota quota = limit_on(goods.second);
  quota.scope = Symbol(name);
  quota.metric = metric_of(goods);
  quota.limit = branch.ceiling();
  if (holder.used) quota.used = branch.used;
  quota.queue = {.routes = routes_for(name, holder, goods),
                 .guaranteed = branch.allowance.nominal,
                 .taken_by_others = not_negative(*quota.limit - branch.used - not_negative(branch.left())),
                 .closed = holder.closed};
  if (holder.closed) quota.reach.words = "the queue is on hold";
  // In a cohort any of several limits could be raised, so none is suggested.
  if (branch.above != nullptr) return quota;
  quota.raise = {fmt::format(R"({} patch clusterqueues.kueue.x-k8s.io {} --type=json )"
                             R"(-p '[{{"op":"replace","path":"{}/nominalQuota","value":")",
                             client_name(), shell_word(name), branch.allowance.path),
                 R"("}]')"};
  return quota;
}

void add_limits(const Queues& all, const Goods& goods, std::vector<std::pair<Goods, Quota>>& limits) {
  const Forest forest(all, goods);
  std::map<const Branch*, std::vector<Quota>> by_root;
  std::map<const Branch*, std::set<Symbol>> projects;
  for (const auto& [name, branch] : forest.queues) {
    Quota quota = queue_limit(name, *all.queues.at(name), goods, branch);
    const std::set<Symbol> own = all.projects.contains(name) ? all.projects.at(name) : std::set<Symbol>();
    share_among(own, quota);
    projects[Forest::root_of(&branch)].insert(own.begin(), own.end());
    by_root[Forest::root_of(&branch)].push_back(quota);
    limits.emplace_back(goods, std::move(quota));
  }
  for (const auto& [name, root] : forest.cohorts) {
    if (!by_root.contains(&root)) continue;
    Quota whole = limit_on(goods.second);
    whole.scope = Symbol("cohort:" + name);
    whole.metric = metric_of(goods);
    whole.limit = whole.used = 0;
    for (const auto& [other, branch] : forest.cohorts)
      *whole.limit += Forest::root_of(&branch) == &root ? branch.allowance.nominal : 0;
    for (const Quota& member : by_root.at(&root)) {
      add_known(whole.limit, member.queue->guaranteed);
      add_known(whole.used, member.used);
      std::ranges::copy(member.queue->routes, std::back_inserter(whole.queue->routes));
    }
    share_among(projects[&root], whole);
    limits.emplace_back(goods, std::move(whole));
  }
}

}  // namespace

Holder read_holder(Value object) {
  const Value spec = object["spec"];
  const auto figure = [](Value amount) {
    return amount.exists() ? std::optional(parse_quantity(amount.scalar())) : std::nullopt;
  };
  Holder holder{.closed = spec["stopPolicy"].text().starts_with("Hold")};
  for (const std::string_view key : {"cohort", "cohortName", "parent", "parentName"}) {
    if (spec[key].exists()) holder.cohort = spec[key].scalar();
  }
  const std::vector<Value> groups = spec["resourceGroups"].items();
  for (std::size_t group = 0; group < groups.size(); ++group) {
    const std::vector<Value> flavors = groups[group]["flavors"].items();
    for (std::size_t flavor = 0; flavor < flavors.size(); ++flavor) {
      std::size_t index = 0;
      for (const Value each : flavors[flavor]["resources"].items()) {
        holder.allowances[{flavors[flavor]["name"].scalar(), each["name"].scalar()}] = {
            figure(each["nominalQuota"]).value_or(0), figure(each["borrowingLimit"]), figure(each["lendingLimit"]),
            group, fmt::format("/spec/resourceGroups/{}/flavors/{}/resources/{}", group, flavor, index++)};
      }
    }
  }
  const Value status = object["status"];
  if (status.exists()) holder.used.emplace();
  for (const Value flavor :
       status[status["flavorsReservation"].exists() ? "flavorsReservation" : "flavorsUsage"].items()) {
    for (const Value each : flavor["resources"].items())
      (*holder.used)[{flavor["name"].scalar(), each["name"].scalar()}] = figure(each["total"]).value_or(0);
  }
  for (const Value condition : status["conditions"].items())
    holder.closed = holder.closed || (condition["type"].text() == "Active" && condition["status"].text() == "False");
  return holder;
}

Symbol metric_of(const Goods& goods) { return Symbol(goods.second + ":" + goods.first); }

std::vector<std::pair<Goods, Quota>> limits_of(const Queues& all) {
  std::set<Goods> kinds;
  for (const auto& [name, holder] : all.queues) {
    for (const auto& [goods, allowance] : holder->allowances) kinds.insert(goods);
  }
  std::vector<std::pair<Goods, Quota>> limits;
  for (const Goods& goods : kinds) add_limits(all, goods, limits);
  return limits;
}

}  // namespace gpuacct::kubernetes::kueue_limits
