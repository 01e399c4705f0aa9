#pragma once

#include <map>
#include <string>
#include <vector>

#include "gpuacct/base/symbol.h"
#include "gpuacct/system/http.h"

namespace gpuacct {

/// The clusters that each of ColdFront's resources stands for, by the resource's name in lower case.
using ResourceClusters = std::map<std::string, std::vector<Symbol>>;

struct ColdFrontServer : Endpoint {
  ResourceClusters resources;
};

}  // namespace gpuacct
