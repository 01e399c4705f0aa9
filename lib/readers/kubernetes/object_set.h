#pragma once

#include <map>
#include <set>
#include <string>

#include "dra.h"
#include "gpuacct/readers/reader.h"
#include "loads.h"
#include "newest.h"
#include "objects.h"
#include "scene.h"
#include "sightings.h"

namespace gpuacct::kubernetes {

/// One page of a list from the API.
struct Page {
  std::string kind;
  std::string version;  ///< The same on every page of one list.
  bool last = true;
  std::optional<std::int64_t> remaining;
  std::size_t items = 0;
  std::string token;

  friend auto operator<=>(const Page&, const Page&) = default;
};

/// The objects of a cluster at one moment, from any number of files.
class ObjectSet final : public Draft {
 public:
  static constexpr Platform platform = Platform::kubernetes;

  /// An object of a kind that says nothing about GPUs is passed over.
  void add_object(std::string_view kind, Value object, const ReadOptions& options);
  /// Records that the input lists this kind, even if the list is empty.
  void saw_kind(std::string_view group, std::string_view kind);
  void add_page(Page page, const std::string& file) { pages_.emplace(std::move(page), file); }

  void absorb(Draft& other) override;
  void finish(Cluster& cluster, Batch& batch, const ReadOptions& options) override;

 private:
  void report_missing_pages(Topics& all) const;
  [[nodiscard]] std::string why_partial(Cluster& cluster, bool needs_claims) const;
  void finish_quotas(Cluster& cluster);
  void add_pod(Value object, const ReadOptions& options, const std::function<void(PodObject)>& put);
  void add_witnesses(Cluster& cluster);
  void find_missing_claims();
  std::map<DeviceId, Device> list_devices(Notes& notes);
  Nodes finish_nodes(const std::map<DeviceId, Device>& devices, Instant now, Cluster& cluster);
  void add_snapshot(Cluster& cluster, Batch& batch, const ReadOptions& options, const Nodes& nodes, std::string doubt);
  [[nodiscard]] bool may_have_devices(Symbol node) const {
    return slices_.begin() == slices_.end() || device_nodes_.contains(node);
  }

  Newest<NodeObject> nodes_;
  Newest<PodObject> pods_;  ///< Only the pods that ask for GPUs.
  Newest<QuotaObject> quotas_;
  Newest<SliceObject> slices_;
  Newest<ClaimObject> claims_;
  Newest<TaintRule> taint_rules_;
  Newest<std::any> of_layers_;  ///< Named `plural.group/name`.
  std::set<const ObjectKind*> layer_kinds_;
  std::set<Symbol> device_nodes_;
  std::set<Symbol> nodes_of_claims_;  ///< Those on which a pod has a DRA claim.
  Loads loads_;
  Owners owners_;
  Sightings sightings_;
  std::set<Witness> witnesses_;  ///< Until `finish`, only the witnesses of running pods.
  std::set<std::pair<Symbol, std::string>> running_workbenches_;
  std::set<Symbol> pod_namespaces_;
  /// Pods came from a file, which may lack some namespaces. A live source asks for all.
  bool saw_saved_pods_ = false;
  bool saw_pods_ = false;
  bool saw_claims_ = false;
  std::map<Page, std::string> pages_;
};

}  // namespace gpuacct::kubernetes
