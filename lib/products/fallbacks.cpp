#include "gpuacct/products/fallbacks.h"

#include "gpuacct/base/hostlist.h"

namespace gpuacct {
namespace {

std::string describe(const std::unordered_set<Symbol>& hostlists) {
  std::unordered_set<std::string> hosts;
  for (const Symbol list : hostlists) {
    for (std::string& host : expand_hostlist(list.str())) hosts.insert(std::move(host));
  }
  return hosts.empty() ? "nodes that the input does not name" : describe_hosts({hosts.begin(), hosts.end()});
}

}  // namespace

void Fallbacks::record(Symbol nodes, const Gpu& gpu) {
  if (gpu.source == ProductSource::hosts) named_by_table_.insert(nodes);
  if (gpu.source == ProductSource::unknown) unknown_.insert(nodes);
  if (gpu.sized_by_table) sized_by_table_.insert(nodes);
  if (!gpu.worth) unsized_.insert(nodes);
}

void Fallbacks::report(Symbol cluster, Notes::Level unsized, Notes& notes) const {
  if (!named_by_table_.empty()) {
    notes.note("{}: the hostname table gave the product of {}", cluster.str(), describe(named_by_table_));
  }
  if (!sized_by_table_.empty()) {
    notes.note("{}: the hostname table gave the size of the units on {}", cluster.str(), describe(sized_by_table_));
  }
  if (!unknown_.empty()) {
    notes.note("{}: the product is unknown on {}; name it in the hostname table (--hosts-file)", cluster.str(),
               describe(unknown_));
  }
  if (!unsized_.empty()) {
    notes.add(unsized, fmt::format("{}: cards are divided on {}, into parts of unknown size; give the nodes' own data, "
                                   "or state gpus, profile or replicas in the hostname table",
                                   cluster.str(), describe(unsized_)));
  }
}

}  // namespace gpuacct
