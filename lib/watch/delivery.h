#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "gpuacct/watch/rules.h"

namespace gpuacct {

/// `slack`, `webhook`, `command` or `stdout`.
std::string kind_name(const Destination& destination);

/// One message with all the events, in the destination's format.
std::string compose(const Destination& destination, const std::vector<Event>& events, Instant now);

/// An Error says why it failed, and has no part of a URL but its host.
void deliver(const Destination& destination, const std::string& message);

}  // namespace gpuacct
