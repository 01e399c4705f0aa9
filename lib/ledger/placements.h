#pragma once

#include <cstdint>
#include <vector>

#include "gpuacct/ledger/ledger.h"
#include "gpuacct/model/usage.h"

/// A virtual machine moves between hosts, and a listing gives all of its past the present one. So the ledger keeps
/// when it moved and where it was seen, and a later move changes no closed month. `ids` are the cluster's under all of
/// its names.
namespace gpuacct {

/// Time that has a host keeps it, for a machine can also move without an event.
void store_placements(Ledger& ledger, const std::vector<Whereabouts>& machines, std::int64_t id,
                      const std::vector<std::int64_t>& ids);

/// Gives united records the hosts that they had, and cuts them where those change.
void apply_placements(Ledger& ledger, const std::vector<std::int64_t>& ids, std::vector<Usage>& records);

}  // namespace gpuacct
