#pragma once

#include "gpuacct/books/closings.h"

namespace gpuacct {

/// Stores the audit of the closing with this id, and returns its checksum.
std::int64_t write_audit(Ledger& ledger, std::int64_t closing, const Audit& audit);

}  // namespace gpuacct
