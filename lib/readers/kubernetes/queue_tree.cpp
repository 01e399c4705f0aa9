#include "queue_tree.h"

#include <algorithm>

#include "objects.h"
#include "resources.h"

namespace gpuacct::kubernetes {

Quota limit_on(std::string_view resource) {
  Quota quota{.metric = Symbol(resource), .measure = measure_of(resource), .queue = QueueLimit()};
  const Resource known = classify(resource);
  if (known.kind == Resource::Kind::gpu) quota.unit = known.unit;
  // A site names its DRA devices as it likes in a queue.
  if (known.kind == Resource::Kind::unrecognised && !measures_part_of_card(resource))
    quota.unit = Unit{.resource = Symbol(resource)};
  return quota;
}

void share_among(const std::set<Symbol>& projects, Quota& quota) {
  if (projects.size() == 1) {
    quota.project = *projects.begin();
  } else {
    quota.members.assign(projects.begin(), projects.end());
  }
}

std::vector<std::string> QueueTree::upwards(const std::string& queue) const {
  std::vector<std::string> names;
  for (std::string name = queue; queues_.contains(name) && std::ranges::count(names, name) == 0;
       name = queues_.at(name)->parent)
    names.push_back(name);
  return names;
}

void QueueTree::enter(const std::string& queue, const std::function<Fraction(const Quota&)>& amount_in,
                      Holding& holding) {
  holding.queue = Symbol(queue);
  add_user(queue, holding.project);
  std::vector<Draw>& all = holding.state == Holding::State::waiting ? holding.needs : holding.draws;
  for (const std::string& name : upwards(queue)) {
    for (const Quota& limit : queues_.at(name)->limits) {
      if (const Fraction amount = amount_in(limit); !amount.is_zero())
        all.push_back({Symbol(name), limit.metric, amount});
    }
  }
}

void QueueTree::add_limits(std::vector<Quota>& quotas) const {
  std::set<std::string> parents;
  for (const auto& [name, queue] : queues_) parents.insert(queue->parent);
  std::map<std::string, std::vector<Route>> routes;
  std::map<std::string, std::set<Symbol>> projects;
  for (const auto& [name, queue] : queues_) {
    for (const std::string& above : upwards(name)) {
      if (!parents.contains(name)) routes[above].push_back({Symbol(name)});
      if (users_.contains(name)) projects[above].insert(users_.at(name).begin(), users_.at(name).end());
    }
  }
  for (const auto& [name, queue] : queues_) {
    for (Quota quota : queue->limits) {
      quota.scope = Symbol(name);
      quota.queue->routes = routes[name];
      share_among(projects[name], quota);
      quotas.push_back(std::move(quota));
    }
  }
}

}  // namespace gpuacct::kubernetes
