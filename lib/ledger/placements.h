#pragma once

#include <cstdint>
#include <vector>

#include "gpuacct/ledger/ledger.h"
#include "gpuacct/model/usage.h"

/// A virtual machine moves between hosts, and a listing gives all of its past the present one. So time that has been
/// collected keeps the host that it had, and a move changes no closed month. `ids` are the cluster's under all of its
/// names.
namespace gpuacct {

/// Records the hosts of the records that have a uid, for the time that has none yet.
void store_placements(Ledger& ledger, const std::vector<Usage>& records, std::int64_t id,
                      const std::vector<std::int64_t>& ids);

/// Gives united records the hosts that they had in `period`, and cuts them where they moved.
void apply_placements(Ledger& ledger, const std::vector<std::int64_t>& ids, Interval period,
                      std::vector<Usage>& records);

}  // namespace gpuacct
