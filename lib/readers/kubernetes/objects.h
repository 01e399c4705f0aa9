#pragma once

#include <map>
#include <string>
#include <vector>

#include "gpuacct/input/json.h"
#include "gpuacct/model/finding.h"
#include "gpuacct/model/node.h"
#include "gpuacct/model/quota.h"
#include "gpuacct/model/witness.h"
#include "owners.h"

/// What is kept of each kind of Kubernetes object, and the way to read it.
namespace gpuacct::kubernetes {

struct NodeObject {
  Node node;
  std::string provider_id;  ///< The cloud's name for its machine: `gce://project/zone/name`; may be empty.
  std::vector<std::string> unrecognised;   ///< Resources that look like GPUs.
  std::map<std::string, Unit> hami_cards;  ///< By UUID; empty on a node without HAMi.
  std::vector<Finding> findings;
  std::vector<Witness> witnesses;
};
NodeObject read_node(Value object);
/// Fills in the findings, from the node's pools and labels.
void find_faults(Value labels, NodeObject& object);

/// Where a pod comes from and how far it has got.
struct PodLife {
  Lineage lineage;
  Demand demand;
  std::optional<Instant> since;  ///< When it was given a node, or else made.
  bool pending = false;
  std::string reason;
  std::optional<Instant> deadline;  ///< Set once it is deleted: when it has to be gone.
  Seconds grace = 0;                ///< It counts in a quota for this long past the deadline.
};
PodLife read_life(Value pod);

struct PodObject {
  std::string uid;
  Symbol node;
  bool finished = false;
  std::vector<Claim> claims;
  /// HAMi's record of the cards that it gave, by UUID. It is more exact than the requests.
  std::vector<std::pair<std::string, Portion>> hami_grants;
  bool uses_dra = false;
  PodLife life;

  [[nodiscard]] bool wants_gpus() const { return uses_dra || !claims.empty(); }
};
PodObject read_pod(Value object);
bool has_finished(Value pod);

/// What a pod with this spec holds: the containers and sidecars together or the largest init container with the
/// sidecars before it, whichever is more, plus the overhead.
std::vector<Claim> claims_of(Value spec);

struct QuotaObject {
  std::vector<Quota> limits;
  std::vector<std::string> keys_without_effect;
  std::vector<QuotaScope> scopes;
  std::vector<Finding> findings;
};
QuotaObject read_resource_quota(Value object);
QuotaObject read_cluster_quota(Value object);

}  // namespace gpuacct::kubernetes
