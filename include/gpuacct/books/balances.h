#pragma once

#include <vector>

#include "gpuacct/accounts/balance.h"
#include "gpuacct/books/invoices.h"

namespace gpuacct {

/// How the credits and budgets stand at the end of a month, or in a running one as far as its history has come.
std::vector<Balance> balances_of(const HistoryReader& read, const Config& config, Interval month, Instant now,
                                 Notes& notes);
std::vector<Balance> balances_of(Books& books, const Config& config, Interval month, Instant now, Notes& notes);

}  // namespace gpuacct
