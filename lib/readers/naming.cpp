#include "naming.h"

#include <map>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"

namespace gpuacct {

std::set<std::string> names_in(Intake& intake) {
  std::set<std::string> names;
  for (const Intake::Entry& entry : intake.entries()) {
    if (!entry.cluster.empty()) names.insert(entry.cluster.str());
  }
  return names;
}

void name_clusters(std::span<const Input> inputs, std::vector<Intake>& intakes, const ReadOptions& options) {
  std::map<Platform, std::set<std::string>> named;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const std::set<std::string> in_data = names_in(intakes[index]);
    for (Intake::Entry& entry : intakes[index].entries()) {
      if (!inputs[index].cluster.empty()) entry.cluster = inputs[index].cluster;
      if (options.renamed.contains(entry.cluster)) entry.cluster = options.renamed.at(entry.cluster);
      if (!entry.cluster.empty()) named[entry.platform].insert(entry.cluster.str());
    }
    if (in_data.size() > 1 && !inputs[index].cluster.empty()) {
      fail("{}: it holds several clusters ({}), so it cannot be given one name; leave out '{}='", inputs[index].name,
           join(in_data, ", "), inputs[index].cluster.str());
    }
  }
  named.insert(options.known_clusters.begin(), options.known_clusters.end());
  for (Intake& intake : intakes) {
    for (Intake::Entry& entry : intake.entries()) {
      if (!entry.cluster.empty()) continue;
      const std::set<std::string>& candidates = named[entry.platform];
      if (candidates.size() > 1) {
        fail("{}: it does not name its cluster, and could belong to {}; give it as CLUSTER=PATH", intake.name(),
             join(candidates, " or "));
      }
      entry.cluster = Symbol(candidates.empty() ? to_string(entry.platform) : *candidates.begin());
    }
  }
}

}  // namespace gpuacct
