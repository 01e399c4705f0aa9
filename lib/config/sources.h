#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gpuacct/readers/source.h"
#include "record.h"

namespace gpuacct {

/// Makes a path in the configuration start from the configuration's folder.
using Locate = std::function<std::string(const std::string&)>;

const std::vector<std::string>& source_keys();
Source read_source(const Record& record, const Locate& locate);

/// The keys of any server.
const std::vector<std::string>& server_keys();
/// Reads those keys of a section. `check` refuses a URL of the wrong kind.
Endpoint read_endpoint(const Record& record, const Locate& locate, void (*check)(const std::string&) = check_url);
/// A section with only those keys, or a URL alone.
Endpoint read_server(const Tree& tree, const Locate& locate);

}  // namespace gpuacct
