#pragma once

#include "gpuacct/system/server.h"
#include "gpuacct/views/page.h"

namespace gpuacct {

/// All that the dashboard serves, by its path.
Server::Site site_of(const Overview& overview, const MonthSoFar& history, const Renewal& renewal);

}  // namespace gpuacct
