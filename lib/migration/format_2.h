#pragma once

#include "gpuacct/ledger/ledger.h"

namespace gpuacct {

/// To format 3, in which every line of a closed month is a posting and has its own dates. Damaged rows still fail their
/// check.
void from_format_2(Ledger& ledger);

}  // namespace gpuacct
