#include "gpuacct/model/holding.h"

#include <array>

namespace gpuacct {

std::string to_string(Holding::State state) {
  constexpr std::array names{"running", "starting", "stopped", "terminating", "waiting"};
  return names.at(static_cast<std::size_t>(state));
}

}  // namespace gpuacct
