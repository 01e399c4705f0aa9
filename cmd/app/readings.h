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

/// The clusters that have readings, for finding idle workloads. If no input is named, it asks the configured sources
/// that have a Prometheus, or else the ledger.
Measured read_recent(Context& context, Seconds idle_for);

}  // namespace gpuacct::cmd
