#pragma once

#include <string>
#include <vector>

#include "app/context.h"
#include "gpuacct/utilisation/activity.h"

/// What the commands about utilisation have in common.
namespace gpuacct::cmd {

struct Measured {
  std::vector<Cluster> clusters;
  Measuring how;
};

/// The clusters that have readings or history, for the period named. With files and no period, it is the time that
/// their readings span.
Measured read_measured(Context& context);

/// The same, for finding what has been idle for so long. Without inputs it asks the configured sources that have a
/// Prometheus, if there are any.
Measured read_recent(Context& context, Seconds idle_for);

}  // namespace gpuacct::cmd
