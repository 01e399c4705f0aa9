#pragma once

#include "gpuacct/ledger/ledger.h"

namespace gpuacct {

/// To format 4, in which `usage` is a view of two smaller tables. It shows the same rows, so no checksum changes, and
/// what is damaged stays so.
void from_format_3(Ledger& ledger);

}  // namespace gpuacct
