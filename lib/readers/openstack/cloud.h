#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "dating.h"
#include "doubts.h"
#include "gpuacct/readers/reader.h"
#include "hosts.h"
#include "launches.h"
#include "server.h"
#include "timeline.h"

namespace gpuacct::openstack {

/// The listings of one cloud. Servers, flavors, events and hosts come separately, and have to be joined.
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
  /// One project's servers in a usage report, which may only count them.
  void add_usage(const std::string& input, Value servers);
  /// A row of `compute service list`.
  void add_service(Value row);
  Hosts& hosts() { return hosts_; }

  [[nodiscard]] std::vector<Server> servers() const;
  [[nodiscard]] bool has_partial_servers() const { return !partial_.empty(); }
  /// True if the server has, or may have, a device of any kind.
  [[nodiscard]] bool has_devices(const Server& server) const { return !claims_of(server).empty(); }

  void absorb(Draft& other) override;
  void finish(Cluster& cluster, Batch& batch, const ReadOptions& options) override;

 private:
  [[nodiscard]] std::vector<Claim> claims_of(const Server& server) const;
  [[nodiscard]] Symbol name_of(const std::string& id) const;
  void tell_projects_apart();
  [[nodiscard]] Server server_of(const std::string& id, bool& in_doubt) const;
  [[nodiscard]] Holding holding_of(const Server& server, const Timeline& timeline) const;
  [[nodiscard]] const Request* request_of(const Server& server) const;
  /// The time that the listings are read for.
  [[nodiscard]] Interval period(const ReadOptions& options) const;
  void add_records(const Server& server, const Timeline& timeline, Instant now, Records& records) const;
  void weigh(const Server& server, const Timeline& timeline, Interval period, Doubts& doubts) const;
  void add_present(Cluster& cluster, const Doubts& doubts) const;
  void mark_flux(Instant now, std::vector<Node>& nodes) const;
  /// Looks for signs of servers that the listings lack.
  void find_unlisted(Interval period, Doubts& doubts) const;
  void find_unlisted_hosts(const std::vector<Node>& nodes, Doubts& doubts) const;
  void report_listings(Cluster& cluster, bool has_gpu_time) const;

  /// The devices of each flavor, by id and by name. A name is not used if two flavors with different devices share it.
  std::map<std::string, std::set<std::vector<Claim>>> flavors_by_id_;
  std::map<std::string, std::set<std::vector<Claim>>> flavors_by_name_;
  std::map<std::string, VmSize> sizes_;  ///< By a flavor's id and by its name.
  std::map<std::string, std::vector<Server>> servers_;
  std::map<std::string, std::vector<Event>> events_;
  std::map<std::string, std::string> names_;
  std::map<std::string, std::set<std::string>> ids_by_name_;  ///< Project ids by name, within this input.
  /// Groups of ids that share a name in one of the merged inputs.
  std::vector<std::set<std::string>> namesakes_;
  std::set<std::string> partial_;  ///< Servers of which Nova gave only the id.
  std::map<std::string, Launch> launches_;
  std::set<std::string> usage_inputs_;
  Dating dating_;
  IntervalSet asked_;

  bool saw_saved_list_ = false;
  bool saw_live_list_ = false;
  Hosts hosts_;
};

}  // namespace gpuacct::openstack
