#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "gpuacct/history/reconcile.h"
#include "machine_listings.h"

namespace gpuacct::history {

/// The ends of machines that the latest listing does not give. A cloud may take GPUs back by a timer, with no event,
/// and may forget a machine altogether once it is deleted.
class MachineEnds {
 public:
  MachineEnds(const Observations& observations, const Rules& rules);

  /// The time for which earlier listings saw a stopped machine keep its GPUs, and which the latest one leaves out.
  std::vector<Usage> time_kept(const Listings& listings);
  /// Looks for later listings that should have the machine. A run without an end is counted until `lasts_until`.
  void look_for_omissions(const Listings& listings, Instant lasts_until);

  /// Adds what all the machines leave open.
  void report(Past& past) const;

 private:
  using Names = std::set<std::string>;
  /// A listing lacks machines that held GPUs until then, so it may lack others of that time.
  struct Loss {
    Instant until = distant_past;
    Names names;
  };

  void report_losses(Coverage& coverage) const;

  Seconds tolerance_;
  std::vector<const Observation*> listings_;  ///< Those that claim to have every machine, in their order.
  IntervalSet covered_otherwise_;
  std::map<Interval, Names> released_;  ///< By the time within which they let go of their GPUs.
  std::map<Interval, Names> vanished_;  ///< Likewise.
  std::map<const Observation*, Loss> losses_;
};

}  // namespace gpuacct::history
