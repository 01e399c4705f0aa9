#pragma once

#include <string_view>

#include "gpuacct/base/interval.h"
#include "gpuacct/model/platform.h"

/// A scheduler's own sums, as witnesses of the kind `total`.
///
/// A report is the witnesses that have one `when`. The `subject` of each is a unit's resource, with a colon and its
/// type if the sum is of that type only. A sum that was rounded is given twice, as the least and the most that it can
/// be, and one without an amount says that there is no most. So the witness without a project has an amount only if
/// the report leaves out no project.
namespace gpuacct {

/// How long a scheduler may take to add a job's time to its sums.
constexpr Seconds totals_lag = 2 * hour;

/// The command that prints the sums; empty if the platform keeps none. It is here, and not only in a reader's recipes,
/// because the audit of a ledger has to name it when no reader has run.
std::string_view totals_command(Platform platform);

}  // namespace gpuacct
