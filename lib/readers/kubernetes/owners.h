#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "demand.h"
#include "gpuacct/model/holding.h"
#include "gpuacct/readers/marks.h"
#include "newest.h"

/// Who made a pod: the chain of controllers above it, and the way to stop the top one.
namespace gpuacct::kubernetes {

constexpr std::string_view owners_command =
    "oc get notebooks,inferenceservices,statefulsets,deployments,replicasets,jobs,cronjobs -A -o json";

/// Nothing unless the value is a timestamp.
std::optional<Instant> instant_of(Value value);

struct Ref {
  std::string kind;
  std::string name;

  friend auto operator<=>(const Ref&, const Ref&) = default;
};

/// What an object's metadata says of where it comes from and whether it is wanted.
struct Lineage {
  std::optional<Ref> controller;
  std::optional<Ref> labelled;  ///< The top owner, going by the labels that its controller sets.
  std::string template_hash;    ///< The ending by which a ReplicaSet's name differs from its Deployment's.
  Symbol user;
  Marks marks;                    ///< Of its labels and its annotations.
  bool label_unreadable = false;  ///< The date that cannot be read is a label's.
  std::optional<Instant> created;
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
  std::string refusal;  ///< Why it could not make a pod, if its status says.

  /// Of its template, if that has GPUs or is a workbench's.
  std::vector<Claim> claims;
  Demand demand;
};

/// An owner with what was learned on the way up to it.
struct Top {
  Owner owner;
  Ref ref;
  Symbol user;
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
  /// The last reason that an event gave for a controller's failing to make a pod; may be empty.
  [[nodiscard]] std::string refusal(Symbol space, const Ref& ref) const;
  [[nodiscard]] Top top_of(Symbol space, const Ref& self, const Lineage& lineage) const;

 private:
  Newest<OwnerObject> objects_;  ///< Named `Kind/name`.
  Newest<std::string> refusals_;
  std::set<std::string, std::less<>> kinds_;
};

/// The word for a kind in reports: a Notebook is a `workbench`.
Symbol kind_name(std::string_view kind);

/// `chain` runs from the pod's controller to the top. `replicas` is the top's, if it is known.
Stop stop_for(Symbol space, const std::vector<Ref>& chain, std::optional<std::int64_t> replicas);

}  // namespace gpuacct::kubernetes
