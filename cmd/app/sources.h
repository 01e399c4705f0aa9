#pragma once

#include <string>
#include <vector>

#include "app/context.h"

namespace gpuacct::cmd {

/// The sources that --source, --context, --kubeconfig and --prometheus name; none without them.
std::vector<Source> chosen_sources(const Context& context);
/// For a command about the present: the chosen sources, less those of several that are not in service. It is an Error
/// if that leaves none.
std::vector<Source> chosen_in_service(const Context& context);

/// A configured source by its name, all of them, or a platform with its defaults.
std::vector<Source> sources_named(const Context& context, const std::string& name);

/// The source that was last asked for this cluster, or else the configured one of its name. Null if there is neither.
const Source* source_of(const Context& context, const Cluster& cluster);

/// The configured sources that --cluster keeps.
std::vector<Source> configured_sources(const Context& context);
/// What a command about the present asks when it is given nothing: those of them that are between their `from` and
/// `until` now, or, as a plugin of kubectl, the current context.
std::vector<Source> default_sources(const Context& context);

}  // namespace gpuacct::cmd
