#pragma once

#include <string_view>

#include "gpuacct/base/interval.h"
#include "gpuacct/model/platform.h"

/// A scheduler's own sums, as witnesses of the kind `total`.
///
/// One report is all the witnesses with the same `when`. Each `subject` is a unit's resource, followed by `:TYPE` if
/// the sum is for one type only. A rounded sum is given as two witnesses: its lower and its upper bound. A witness
/// without an amount means that there is no upper bound. So the witness without a project has an amount only if the
/// report leaves out no project.
namespace gpuacct {

/// How long a scheduler may take to add a job's time to its sums.
constexpr Seconds totals_lag = 2 * hour;

/// The command that prints the sums; empty if the platform keeps none. It is here, and not only in a reader's recipes,
/// because the audit of a ledger has to name it when no reader has run.
std::string_view totals_command(Platform platform);

}  // namespace gpuacct
