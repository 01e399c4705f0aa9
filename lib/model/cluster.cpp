#include "gpuacct/model/cluster.h"

namespace gpuacct {

std::string_view missing_code(Topic topic) {
  constexpr std::array codes{"no-nodes",    "no-holdings", "no-quotas", "no-history",
                             "no-readings", "no-owners",   "no-totals"};
  return codes.at(static_cast<std::size_t>(topic));
}

void Topics::add(const Topics& other) {
  given_ |= other.given_;
  for (std::size_t topic = 0; topic < count; ++topic) notes_.at(topic).add(other.notes_.at(topic));
}

}  // namespace gpuacct
