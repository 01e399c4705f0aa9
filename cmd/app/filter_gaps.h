#pragma once

#include <vector>

#include "app/context.h"
#include "gpuacct/model/cluster.h"

namespace gpuacct::cmd {

/// Makes the result incomplete if --user or --partition would drop rows only because the input was saved without that
/// column. `topic` is what the rows are of: nodes, holdings or history.
void report_filter_gaps(Context& context, const std::vector<Cluster>& clusters, Topic topic, Interval period = {});

}  // namespace gpuacct::cmd
