#pragma once

#include "gpuacct/model/snapshot.h"
#include "gpuacct/readers/source.h"

namespace gpuacct {

/// Gives the commands that a person is told to run the options that choose the source's cluster, such as `--context`.
/// Without them a command acts on whichever cluster is the current one.
void aim_commands(const Source& source, Snapshot& snapshot);

}  // namespace gpuacct
