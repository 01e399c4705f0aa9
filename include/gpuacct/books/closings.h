#pragma once

#include <map>
#include <string>
#include <vector>

#include "gpuacct/billing/invoice.h"
#include "gpuacct/ledger/ledger.h"

/// The ledger's record of closed months. Callers hold a Transaction.
namespace gpuacct {

/// A copy of the configuration and its tables.
struct FrozenFiles {
  std::string config;                           ///< Its path; empty if there was none.
  std::map<std::string, std::string> tables;    ///< The paths of the tables that flags named, by their keys.
  std::map<std::string, std::string> contents;  ///< By path.
};

struct Closing {
  std::int64_t id = 0;
  std::string month;
  Interval period;
  Instant closed_at;
  std::string split_by;
  std::int64_t tables_id = 0;           ///< The frozen files that it was closed with.
  std::int64_t tables_id_in_force = 0;  ///< The same, unless it has been repriced.
  std::string settled;  ///< The usage_digest at which nothing more was owed for it; empty once something may be.
};

/// Those in force, the earliest first.
std::vector<Closing> closed_months(Ledger& ledger);
std::vector<InvoiceLine> lines_of(Ledger& ledger, const Closing& closing);
/// The lines of later months that correct this one.
std::vector<InvoiceLine> adjustments_to(Ledger& ledger, const Closing& closing);
FrozenFiles frozen_files(Ledger& ledger, std::int64_t tables_id);

/// Changes whenever the usage in the period does, or what is known of the nodes and hosts in it and next to it.
std::string usage_digest(Ledger& ledger, Interval period);

void record_closing(Ledger& ledger, const Closing& closing, const FrozenFiles& files,
                    const std::vector<InvoiceLine>& lines);
/// Notes that all of a closed month's present usage has been billed.
void record_settled(Ledger& ledger, const Closing& closing);
void record_repricing(Ledger& ledger, const Closing& closing, const FrozenFiles& files, Instant now);
/// The closing and its lines stay in the ledger, out of force.
void record_reopening(Ledger& ledger, const Closing& closing, Instant now);

}  // namespace gpuacct
