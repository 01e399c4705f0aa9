#pragma once

#include <string_view>

#include "gpuacct/base/symbol.h"
#include "gpuacct/base/text.h"

/// Google names most things by a URL: `https://www.googleapis.com/compute/v1/projects/P/zones/Z`.
namespace gpuacct::gcloud {

inline Symbol project_in(std::string_view link) { return Symbol(before(after(link, "projects/"), "/")); }

/// A bare name is its own last segment.
inline Symbol last_segment(std::string_view link) { return Symbol(link.substr(link.rfind('/') + 1)); }

}  // namespace gpuacct::gcloud
