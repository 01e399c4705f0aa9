#include "gpuacct/model/cluster.h"

namespace gpuacct {

void Topics::add(const Topics& other) {
  given_ |= other.given_;
  for (std::size_t topic = 0; topic < count; ++topic) notes_.at(topic).add(other.notes_.at(topic));
}

}  // namespace gpuacct
