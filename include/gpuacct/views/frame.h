#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "gpuacct/checks/overview.h"

namespace gpuacct {

struct FrameStyle {
  std::size_t width = 0;  ///< No line is wider; 0 for no limit.
  bool colour = false;
  bool unicode = false;
  std::string search;  ///< Only the rows that have this text, in any letter case.
};

/// The lines of `top`: sources, products, nodes, the largest holders, and findings.
std::vector<std::string> draw_frame(const Overview& overview, Instant now, const FrameStyle& style);

}  // namespace gpuacct
