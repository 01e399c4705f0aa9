#pragma once

#include <string>
#include <vector>

#include "app/context.h"

namespace gpuacct::cmd {

/// The sources that --source and --prometheus name; none without them.
std::vector<Source> chosen_sources(const Context& context);
/// For a command about the present: the chosen sources, less those of several that are not in service. It is an Error
/// if that leaves none.
std::vector<Source> chosen_in_service(const Context& context);

/// A configured source by its name, all of them, or a platform with its defaults.
std::vector<Source> sources_named(const Context& context, const std::string& name);

/// The configured sources that --cluster keeps.
std::vector<Source> configured_sources(const Context& context);
/// Those of them that are between their `from` and `until` now.
std::vector<Source> sources_in_service(const Context& context);

}  // namespace gpuacct::cmd
