#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gpuacct/model/holding.h"
#include "gpuacct/readers/marks.h"
#include "newest.h"
#include "pod_template.h"

/// Who made a pod: the chain of controllers above it, and the way to stop the top one.
namespace gpuacct::kubernetes {

constexpr std::string_view owners_command =
    "oc get notebooks,inferenceservices,statefulsets,deployments,replicasets,jobs,cronjobs -A -o json";

/// Nothing unless the value is a timestamp.
std::optional<Instant> instant_of(Value value);

/// A number of pods or devices, within bounds that cannot overflow.
std::int64_t count_of(Value value, std::int64_t otherwise = 0);

struct Ref {
  std::string kind;  ///< With its group, if it has the name of a built-in kind and is another: `Job.batch.volcano.sh`.
  std::string name;

  friend auto operator<=>(const Ref&, const Ref&) = default;
};

/// For an owner reference, or an object's own `apiVersion`, `kind` and name.
Ref ref_to(Value reference);
std::string kind_in_full(std::string_view group, std::string_view kind);

/// An object's owner, user and cleanup marks, from its metadata.
struct Lineage {
  std::optional<Ref> controller;
  std::optional<Ref> labelled;  ///< The top owner, going by the labels that its controller sets.
  std::string template_hash;    ///< The ending by which a ReplicaSet's name differs from its Deployment's.
  Symbol user;
  Marks marks;                    ///< Of its labels and its annotations.
  bool label_unreadable = false;  ///< The unreadable expiry date is in a label, not in an annotation.
  std::optional<Instant> created;
  LabelSet labels;
};
Lineage read_lineage(Value metadata);

/// Any object that may own another.
struct OwnerObject {
  Ref self;
  Lineage lineage;
  std::optional<std::int64_t> replicas;
  std::int64_t present = 0;  ///< The pods that its status counts.
  bool stopped = false;
  bool is_over = false;  ///< It is scaled to nothing, or is a Job that has ended.
  std::optional<Instant> stopped_since;
  std::optional<Instant> until;  ///< When its time limit ends it.
  std::string refusal;           ///< Why it could not make a pod, if its status says.

  bool may_suspend = true;  ///< False if its controller would refuse that.

  PodTemplate pod;  ///< Empty unless it has GPUs or is a workbench's.
};

/// The top owner of an object, and what was learned on the way up to it.
struct Top {
  Owner owner;
  std::vector<Ref> chain;  ///< From where the search began to the top.
  Symbol user;
  LabelSet labels;
  std::optional<Instant> until;
  bool seen = true;  ///< Every object on the way is in the input.
};

class Owners {
 public:
  /// An object of a kind that owns no pods is passed over.
  void add(std::string_view kind, Value object);
  void saw_kind(std::string_view kind);
  void absorb(Owners& other);

  [[nodiscard]] bool saw(std::string_view kind) const { return kinds_.contains(kind); }
  [[nodiscard]] const OwnerObject* find(Symbol space, const Ref& ref) const;
  [[nodiscard]] const Newest<OwnerObject>& all() const { return objects_; }
  /// The reason in the latest event about the controller failing to make a pod; may be empty.
  [[nodiscard]] std::string refusal(Symbol space, const Ref& ref) const;
  [[nodiscard]] Top top_of(Symbol space, const Ref& self, const Lineage& lineage) const;

 private:
  Newest<OwnerObject> objects_;  ///< Named `Kind/name`.
  Newest<std::string> refusals_;
  std::set<std::string, std::less<>> kinds_;
};

/// The word for a kind in reports: a Notebook is a `workbench`.
Symbol kind_name(std::string_view kind);

/// `chain` runs upwards. `top` is the object at its end; null if that is not in the input.
Stop stop_for(Symbol space, const std::vector<Ref>& chain, const OwnerObject* top);

}  // namespace gpuacct::kubernetes
