#include "gpuacct/billing/unmatched.h"

#include <algorithm>

#include "gpuacct/base/text.h"

namespace gpuacct {

std::map<Symbol, std::string> clusters_named(const Terms& terms, Interval period) {
  std::map<Symbol, std::string> named;
  const auto check = [&](const auto& entries) {
    for (const auto& entry : entries) {
      if (!entry.cluster.empty() && entry.when.overlaps(period)) named.emplace(entry.cluster, entry.origin);
    }
  };
  check(terms.hosts.entries());
  check(terms.rates.rates());
  check(terms.outages);
  check(terms.projects.entries());
  check(terms.accepted_gaps);
  check(terms.accepted_differences);
  for (const AliasEntry& entry : terms.aliases.entries()) {
    if (!entry.cluster.empty()) named.emplace(entry.cluster, entry.origin);
  }
  return named;
}

void report_unseen_clusters(const Terms& terms, const std::vector<Symbol>& seen, Interval period, Notes& notes) {
  std::map<Symbol, std::string> unseen = clusters_named(terms, period);
  for (const Symbol name : seen) unseen.erase(name);
  std::vector<std::string> names;
  names.reserve(seen.size());
  for (const Symbol name : seen) names.push_back(name.str());
  for (const auto& [cluster, origin] : unseen) {
    if (const auto near = nearest(cluster.str(), names)) {
      notes.warn({"entry-matches-nothing", origin}, "{}: the cluster {} is not in the input; did you mean {}?", origin,
                 quote(cluster.str()), quote(*near));
      continue;
    }
    notes.warn({"entry-matches-nothing", origin},
               "{}: the cluster {} is not in the input, which has {}; if it is one of those, give its files as {}=PATH",
               origin, quote(cluster.str()), abridged(names), cluster.str());
  }
}

}  // namespace gpuacct
