#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "gpuacct/history/reconcile.h"
#include "machine_listings.h"

namespace gpuacct::history {

/// Works out when machines freed their GPUs, where the latest listing does not say. A cloud may take GPUs back on a
/// timer and write no event, and it may drop a deleted machine from its listings altogether.
class MachineEnds {
 public:
  MachineEnds(const Observations& observations, const Rules& rules);

  /// The time in which earlier listings saw a stopped machine keep its GPUs, if the latest listing leaves that time
  /// out.
  std::vector<Usage> time_kept(const Listings& listings);
  /// Records the later listings that should have the machine and do not. A run without an end counts until
  /// `lasts_until`.
  void look_for_omissions(const Listings& listings, Instant lasts_until);

  /// Adds the open questions and doubts about all machines to `past`.
  void report(Past& past) const;

 private:
  using Names = std::set<std::string>;
  /// Machines that one listing lacks, though they held GPUs until `until`. It may lack others from before then too.
  struct Loss {
    Instant until = distant_past;
    Names names;
  };

  void report_losses(Coverage& coverage) const;

  Seconds tolerance_;
  /// The listings that claim to have every machine, oldest first.
  std::vector<const Observation*> listings_;
  IntervalSet covered_otherwise_;
  std::map<Interval, Names> released_;  ///< Machine names, by the interval in which they freed their GPUs.
  std::map<Interval, Names> vanished_;  ///< Machine names, by the interval in which they left the listings.
  std::map<const Observation*, Loss> losses_;
};

}  // namespace gpuacct::history
