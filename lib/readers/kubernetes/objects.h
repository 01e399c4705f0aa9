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
  std::vector<std::string> unrecognised;  ///< Resources that look like GPUs.
  std::map<std::string, Unit> cards;      ///< By UUID, where a layer lists them.
  bool divides_memory = true;             ///< False if its layer hands out none of its cards' memory.
  std::vector<Finding> findings;
  std::vector<Witness> witnesses;
};
NodeObject read_node(Value object);
/// Fills in the findings, from the node's pools and labels.
void find_faults(Value labels, NodeObject& object);

/// A pod's origin, state and times.
struct PodLife {
  Lineage lineage;
  std::optional<Instant> since;  ///< When it was given a node, or else made.
  std::optional<Instant> until;  ///< When its time limit ends it.
  bool pending = false;
  std::string reason;
  std::optional<Instant> deadline;  ///< Set once it is deleted: when it has to be gone.
  Seconds grace = 0;                ///< It counts in a quota for this long past the deadline.
};
PodLife read_life(Value pod);

/// The queue that a pod names.
struct QueueName {
  std::string_view layer;  ///< The API group of the layer's queues.
  std::string name;

  /// Empty if it is another layer's.
  [[nodiscard]] std::string in(std::string_view group) const { return layer == group ? name : ""; }
};

/// For a pod that asks for no GPU, only the witnesses are filled in.
struct PodObject {
  PodTemplate asks;
  std::string uid;
  Symbol node;
  bool finished = false;
  PodLife life;

  // The layers fill in the rest.
  std::vector<std::pair<std::string, Portion>> grants;
  bool is_unmeasured = false;  ///< Its GPUs are not in its resource requests, so metrics do not show them.
  bool stands_in = false;      ///< It is a placeholder, which holds cards only for unmeasured pods.
  /// For an unmeasured pod or a placeholder: names that identify its cards.
  std::vector<std::string> shared_cards;
  QueueName queue;
  std::string group;     ///< The name of its PodGroup.
  std::string workload;  ///< The name of its Workload, if it gives one.
  std::vector<Witness> witnesses;

  [[nodiscard]] bool wants_gpus() const { return asks.wants_gpus(); }
  [[nodiscard]] bool uses_dra() const { return !asks.device_claims.empty(); }
};
PodObject read_pod(Value object);
bool has_finished(Value pod);

struct QuotaObject {
  std::vector<Quota> limits;
  std::vector<std::string> keys_without_effect;
  std::vector<QuotaScope> scopes;
  std::vector<Finding> findings;
};
/// What a limit with this key counts: `requests.cpu`, `memory`.
Measure measure_of(std::string_view key);
QuotaObject read_resource_quota(Value object);
QuotaObject read_cluster_quota(Value object);

}  // namespace gpuacct::kubernetes
