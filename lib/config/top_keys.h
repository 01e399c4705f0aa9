#pragma once

#include <string>
#include <vector>

namespace gpuacct {

/// The keys of the configuration itself.
inline const std::vector<std::string>& top_keys() {
  static const std::vector<std::string> keys{"currency",  "timezone",       "round_hours",
                                             "hosts",     "rates",          "outages",
                                             "projects",  "gap_tolerance",  "accepted_gaps",
                                             "sources",   "aliases",        "stopped_vms",
                                             "coldfront", "max_age",        "max_stopped",
                                             "issuer",    "watch",          "notify",
                                             "ledger",    "input_timezone", "accepted_differences",
                                             "waive",     "charges",        "credits",
                                             "budgets",   "statements",     "smtp"};
  return keys;
}

}  // namespace gpuacct
