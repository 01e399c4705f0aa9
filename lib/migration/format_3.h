#pragma once

#include "gpuacct/ledger/ledger.h"

namespace gpuacct {

/// To format 4, in which new runs are stored more compactly and `usage` is a view. No row is read or copied, so damage
/// to one batch stays with that batch.
void from_format_3(Ledger& ledger);

}  // namespace gpuacct
