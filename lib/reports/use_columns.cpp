#include "use_columns.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "gpuacct/base/hostlist.h"

namespace gpuacct::columns {

Cell kind_of_readings(const Use& use) {
  if (use.levels.empty()) return use.has_step_peaks ? "peaks" : "";
  return use.has_step_peaks ? "both" : "samples";
}

Cell nodes_of(const WorkloadUse& row) {
  std::set<Symbol> lists;
  for (const HeldSpan& span : row.held_spans) lists.insert(span.nodes);
  if (lists.size() == 1) return *lists.begin();
  std::vector<std::string> hosts;
  for (const Symbol list : lists) std::ranges::move(expand_hostlist(list.str()), std::back_inserter(hosts));
  return compress_hostlist(hosts);
}

}  // namespace gpuacct::columns
