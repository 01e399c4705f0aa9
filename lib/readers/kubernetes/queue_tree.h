#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gpuacct/model/holding.h"

/// Nested queues, as KAI and Volcano have. A workload needs room in its own queue and in all the queues above it.
namespace gpuacct::kubernetes {

/// A limit on this resource of a pod, with what the resource's name says.
Quota limit_on(std::string_view resource);

struct TreeQueue {
  std::string parent;
  std::vector<Quota> limits;  ///< Each has its metric, its figures and its `queue`.
};

class QueueTree {
 public:
  /// Takes a layer's queues, as `Scene::all` returns them.
  template <typename Queues>
  explicit QueueTree(const Queues& queues) {
    for (const auto& [name, queue] : queues) queues_[name.second] = queue;
  }

  /// Any project may use any queue, so a queue's projects are those that are seen using it.
  void add_user(const std::string& queue, Symbol project) { users_[queue].insert(project); }
  /// Puts a workload in the queue. `amount_in` gives its amount in each limit, which it uses, or needs if it waits.
  void enter(const std::string& queue, const std::function<Fraction(const Quota&)>& amount_in, Holding& holding);
  void add_limits(std::vector<Quota>& quotas) const;

 private:
  /// The queue and those above it, as far as they are known.
  [[nodiscard]] std::vector<std::string> upwards(const std::string& queue) const;

  std::map<std::string, const TreeQueue*> queues_;
  std::map<std::string, std::set<Symbol>> users_;
};

/// Makes the limit one project's own, or one that several share.
void share_among(const std::set<Symbol>& projects, Quota& quota);

}  // namespace gpuacct::kubernetes
