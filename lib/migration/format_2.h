#pragma once

#include "gpuacct/ledger/ledger.h"

namespace gpuacct {

/// To format 3, in which every line of a closed month is a posting and has its own dates. What is damaged stays so.
void from_format_2(Ledger& ledger);

}  // namespace gpuacct
