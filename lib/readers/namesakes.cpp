#include "gpuacct/readers/namesakes.h"

#include <map>
#include <string>
#include <utility>

namespace gpuacct {

void tell_namesakes_apart(std::vector<Holding>& holdings) {
  std::map<std::pair<Symbol, std::string>, int> counts;
  for (const Holding& holding : holdings) ++counts[{holding.project, holding.id}];
  for (Holding& holding : holdings) {
    if (counts[{holding.project, holding.id}] > 1) holding.owner.name = holding.id += " (" + holding.uid + ")";
  }
}

}  // namespace gpuacct
