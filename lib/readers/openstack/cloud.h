#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "gpuacct/readers/reader.h"
#include "hosts.h"
#include "server.h"
#include "timeline.h"

namespace gpuacct::openstack {

/// The listings of one cloud, which mean something only when they are joined.
class Cloud final : public Draft {
 public:
  static constexpr Platform platform = Platform::openstack;

  void add_flavor(Value object);
  void add_server(Value object);
  void add_event(Value object);
  /// A row of `project list` or `user list`, which look alike.
  void add_name(Value row);
  /// Records that there was a list of servers, even an empty one. A live source's is complete for the time `asked`.
  void saw_servers(const std::optional<Interval>& asked);
  void saw_tenant_usage(const std::string& input) { tenant_usage_.insert(input); }
  Hosts& hosts() { return hosts_; }

  [[nodiscard]] std::vector<Server> servers() const;
  /// It has, or may have, a device of any kind.
  [[nodiscard]] bool has_devices(const Server& server) const { return !claims_of(server).empty(); }

  void absorb(Draft& other) override;
  void finish(Cluster& cluster, Batch& batch, const ReadOptions& options) override;

 private:
  [[nodiscard]] std::vector<Claim> claims_of(const Server& server) const;
  [[nodiscard]] Symbol name_of(const std::string& id) const;
  void tell_projects_apart();
  [[nodiscard]] Holding holding_of(const Server& server, const Timeline& timeline) const;
  [[nodiscard]] const Request* request_of(const Server& server) const;
  void add_records(const Server& server, const Timeline& timeline, Instant now, Records& records) const;
  void add_present(Cluster& cluster) const;
  void report_listings(Cluster& cluster, bool has_gpu_time) const;
  void refuse_tenant_usage(Cluster& cluster) const;

  /// By id and by name. A name that two flavors have, with different devices, tells nothing.
  std::map<std::string, std::set<std::vector<Claim>>> flavors_by_id_;
  std::map<std::string, std::set<std::vector<Claim>>> flavors_by_name_;
  std::map<std::string, VmSize> sizes_;  ///< By a flavor's id and by its name.
  std::map<std::string, std::vector<Server>> servers_;
  std::map<std::string, std::vector<Event>> events_;
  std::map<std::string, std::string> names_;
  std::map<std::string, std::set<std::string>> ids_by_name_;  ///< In one input.
  std::vector<std::set<std::string>> namesakes_;              ///< Ids that have one name in one of the others.
  std::set<std::string> tenant_usage_;
  IntervalSet asked_;

  bool saw_saved_list_ = false;
  bool saw_live_list_ = false;
  Hosts hosts_;
};

}  // namespace gpuacct::openstack
