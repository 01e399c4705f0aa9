#pragma once

#include <cstdint>

#include "gpuacct/config/config.h"
#include "gpuacct/ledger/ledger.h"

namespace gpuacct {

enum class LedgerUse : std::uint8_t { read, write };

/// Brings a ledger that an earlier release wrote to the present format, in one transaction. For reading, that is done
/// to a temporary copy, and the file stays as it is. `config` gives the clusters' former names.
void upgrade(Ledger& ledger, LedgerUse use, const Config& config);

}  // namespace gpuacct
