#pragma once

#include <map>
#include <set>
#include <string>

#include "dra.h"
#include "gpuacct/readers/reader.h"
#include "objects.h"

namespace gpuacct::kubernetes {

/// The objects of one kind, by namespace and name. Of two copies the one with the higher resourceVersion is kept.
template <typename Object>
class Newest {
 public:
  using Name = std::pair<Symbol, std::string>;
  struct Entry {
    std::int64_t version;
    Object object;
  };

  void put(Name name, Entry entry) {
    const auto found = entries_.find(name);
    if (found == entries_.end()) {
      entries_.emplace(std::move(name), std::move(entry));
    } else if (entry.version > found->second.version) {
      found->second = std::move(entry);
    }
  }
  void absorb(Newest& other) {
    entries_.merge(other.entries_);
    for (auto& [name, entry] : other.entries_) put(name, std::move(entry));
  }
  auto begin() { return entries_.begin(); }
  auto end() { return entries_.end(); }

 private:
  std::map<Name, Entry> entries_;
};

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
class Snapshot final : public Draft {
 public:
  static constexpr Platform platform = Platform::kubernetes;

  /// An object of a kind that says nothing about GPUs is passed over.
  void add_object(std::string_view kind, Value object);
  /// Records that the input lists this kind, even if the list is empty.
  void saw_kind(std::string_view kind);
  void add_page(Page page, const std::string& file) { pages_.emplace(std::move(page), file); }

  void absorb(Draft& other) override;
  void finish(Cluster& cluster, const ReadOptions& options) override;

 private:
  void report_missing_pages(Topics& topics) const;
  void finish_quotas(Cluster& cluster);
  void hold_pods(std::map<Symbol, NodeObject*>& nodes, Cluster& cluster);
  void hold_devices(const std::map<DeviceId, Device>& devices, std::map<Symbol, NodeObject*>& nodes, Cluster& cluster);

  Newest<NodeObject> nodes_;
  Newest<PodObject> pods_;  ///< Only those that want GPUs.
  Newest<QuotaObject> quotas_;
  Newest<SliceObject> slices_;
  Newest<ClaimObject> claims_;
  std::set<Symbol> pod_namespaces_;
  bool saw_pods_ = false;
  bool saw_claims_ = false;
  std::map<Page, std::string> pages_;
};

}  // namespace gpuacct::kubernetes
