#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "gpuacct/model/cluster.h"

namespace gpuacct::openstack {

/// The servers and hosts about which the listings leave something unknown, grouped by what is unknown.
class Doubts {
 public:
  enum class Kind : std::uint8_t {
    status,
    project,
    host,
    events,
    relaunch,
    start,
    end,
    comeback,
    disputed,
    down_cell,
    only_events,
    only_usage,
    only_placement,
  };

  void add(Kind kind, const std::string& name) { names_[kind].insert(name); }
  void add_if(bool applies, Kind kind, const std::string& name) {
    if (applies) add(kind, name);
  }
  [[nodiscard]] bool has(Kind kind) const { return names_.contains(kind); }

  void report(Cluster& cluster) const;

 private:
  std::map<Kind, std::set<std::string>> names_;
};

}  // namespace gpuacct::openstack
