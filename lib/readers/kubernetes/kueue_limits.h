#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gpuacct/input/json.h"
#include "gpuacct/model/quota.h"

/// The limits of Kueue's ClusterQueues, which lend to each other within their cohorts.
namespace gpuacct::kubernetes::kueue_limits {

/// A flavor and a resource.
using Goods = std::pair<std::string, std::string>;

struct Allowance {
  Fraction nominal;
  std::optional<Fraction> borrowing;  ///< Unset if it has no borrowing limit.
  std::optional<Fraction> lending;    ///< Unset if it has no lending limit.
  std::size_t group = 0;              ///< Resources of one group come from one flavor.
  std::string path;                   ///< Where its figures stand in the object, as a JSON pointer.
};

/// A ClusterQueue or a Cohort.
struct Holder {
  std::string cohort;  ///< The one above it; may be empty.
  std::map<Goods, Allowance> allowances;
  std::optional<std::map<Goods, Fraction>> used;  ///< Nothing if the object has no status.
  bool closed = false;
};
Holder read_holder(Value object);

/// `nvidia.com/gpu:h100`.
Symbol metric_of(const Goods& goods);

struct Queues {
  std::map<std::string, const Holder*> queues;
  std::map<std::string, const Holder*> cohorts;      ///< A cohort needs no object of its own.
  std::map<std::string, std::set<Symbol>> projects;  ///< By queue.
};

/// One limit for each flavor and resource of each queue, including what it could borrow, and one for each of a whole
/// tree of cohorts. The caller fills in the flavors' products.
std::vector<std::pair<Goods, Quota>> limits_of(const Queues& all);

}  // namespace gpuacct::kubernetes::kueue_limits
