#include "gpuacct/billing/outages.h"

#include "gpuacct/base/error.h"
#include "gpuacct/base/hostlist.h"

namespace gpuacct {

Downtime::Downtime(const std::vector<Outage>& outages, Symbol cluster) {
  for (const Outage& outage : outages) {
    if (!outage.cluster.empty() && outage.cluster != cluster) continue;
    if (outage.nodes.empty()) {
      everywhere_.add(outage.when);
    } else {
      gpuacct::within(outage.origin, [&] { index_.add(outage.nodes, local_.size()); });
      local_.push_back(outage.when);
    }
  }
}

Seconds Downtime::within(Interval when, Symbol nodes) {
  if (local_.empty()) return everywhere_.overlap(when);
  const auto [entry, is_new] = by_nodes_.try_emplace(nodes);
  if (is_new) {
    for (const std::string& node : expand_hostlist(nodes.str())) {
      for (const std::size_t id : index_.find(node)) {
        for (const Interval part : everywhere_.outside(local_[id])) entry->second.add(part);
      }
    }
  }
  return everywhere_.overlap(when) + entry->second.overlap(when);
}

}  // namespace gpuacct
