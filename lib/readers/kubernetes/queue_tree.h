#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gpuacct/model/holding.h"

/// Queues that stand inside each other, as KAI's and Volcano's do: work needs room in its own and in all above it.
namespace gpuacct::kubernetes {

/// A limit on this resource of a pod, with what the resource's name says.
Quota limit_on(std::string_view resource);

struct TreeQueue {
  std::string parent;
  std::vector<Quota> limits;  ///< Each has its metric, its figures and its `queue`.
};

class QueueTree {
 public:
  /// Takes what `Scene::all` gives of a layer's queues.
  template <typename Queues>
  explicit QueueTree(const Queues& queues) {
    for (const auto& [name, queue] : queues) queues_[name.second] = queue;
  }

  /// Any project may use any queue, so its projects are those that are seen to.
  void add_user(const std::string& queue, Symbol project) { users_[queue].insert(project); }
  /// Puts a workload in the queue. Given its amount in each limit, it draws on those, or needs them if it waits.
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
