#include "gpuacct/inventory/hosts.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

namespace gpuacct {
namespace {

HostMatch judge(const std::string& host, const HostEntry& entry, Symbol wanted, Instant at) {
  HostMatch match{.host = host, .entry = &entry};
  if (!wanted.empty() && !entry.cluster.empty() && entry.cluster != wanted) {
    match.reason = "it is for the cluster " + entry.cluster.str();
  } else if (at < entry.when.start) {
    match.reason = "it begins at " + rfc3339(entry.when.start);
  } else if (entry.when.end <= at) {
    match.reason = "it ended at " + rfc3339(entry.when.end);
  } else {
    match.applies = true;
    match.reason = "the pattern fits";
    if (entry.when != Interval()) match.reason += ", and its dates include " + rfc3339(at);
    if (wanted.empty() && !entry.cluster.empty()) match.reason += ", in the cluster " + entry.cluster.str();
  }
  return match;
}

}  // namespace

std::vector<HostEntry> list_hosts(const HostTable& table, Filter& filter) {
  std::vector<HostEntry> entries = table.entries();
  std::erase_if(entries, [&](const HostEntry& entry) {
    return (!entry.cluster.empty() && !filter.keeps_cluster(entry.cluster)) || !filter.keeps_product(entry.product);
  });
  return entries;
}

std::vector<HostMatch> match_hosts(const HostTable& table, const std::vector<std::string>& hosts, Symbol cluster,
                                   Instant at) {
  std::set<Symbol> clusters{cluster};
  for (const HostEntry& entry : table.entries()) clusters.insert(entry.cluster);
  std::vector<HostMatch> matches;
  for (const std::string& host : hosts) {
    std::set<const HostEntry*> fitting;
    for (const Symbol name : clusters)
      std::ranges::copy(table.matches(name, Symbol(host)), std::inserter(fitting, fitting.end()));
    // `lookup` throws if two globs contradict each other on this host.
    static_cast<void>(table.lookup(cluster, Symbol(host), at));
    for (const HostEntry* entry : fitting) matches.push_back(judge(host, *entry, cluster, at));
    if (fitting.empty()) matches.push_back({.host = host, .reason = "no pattern fits"});
  }
  return matches;
}

bool all_matched(const std::vector<HostMatch>& matches) {
  std::map<std::string_view, bool> matched;
  for (const HostMatch& match : matches) matched[match.host] |= match.applies;
  return std::ranges::all_of(matched, [](const auto& host) { return host.second; });
}

}  // namespace gpuacct
