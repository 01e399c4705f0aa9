#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gpuacct/base/time.h"
#include "gpuacct/billing/outages.h"
#include "gpuacct/billing/projects.h"
#include "gpuacct/billing/rates.h"
#include "gpuacct/model/witness.h"
#include "gpuacct/products/aliases.h"
#include "gpuacct/products/host_table.h"

namespace gpuacct {

/// A difference that the audit finds, and that the operator has looked into and lets stand.
struct AcceptedDifference {
  std::string origin;
  AuditTest test = AuditTest::cards;
  Symbol cluster;       ///< Empty for all.
  std::string subject;  ///< As the audit shows it, or a pattern of nodes; empty for all.
  Interval when;
  std::string reason;
};

/// All that the operator decides about an invoice.
struct Terms {
  std::string currency = "USD";
  TimeZone zone;
  Rounding rounding = Rounding::none;
  std::map<Platform, Rounding> rounding_by_platform;  ///< Overrides `rounding`.
  std::vector<Symbol> waive;                          ///< A job that ends in one of these states is not billed.
  HostTable hosts;
  AliasTable aliases;
  RateTable rates;
  std::vector<Outage> outages;
  ProjectTable projects;
  std::string catalogue;         ///< The text of the one frozen with a closed month; empty for the built-in one.
  IntervalSet stopped_unbilled;  ///< When a workload that is switched off pays nothing for the GPUs that it keeps.

  std::string issuer;                ///< Who sends the invoice.
  std::string contact;               ///< What a statement says about paying and asking.
  std::optional<Seconds> due_after;  ///< From the closing.
  std::string split_by;              ///< A pod label, or `user`, that divides each project's lines; empty for none.

  Seconds gap_tolerance = hour;
  std::vector<Outage> accepted_gaps;
  std::vector<AcceptedDifference> accepted_differences;
  std::map<Symbol, Interval> lifetimes;  ///< When each cluster was in service, if not always.
  std::map<Symbol, Symbol> renamed;      ///< The present name of each cluster that had another.
};

}  // namespace gpuacct
