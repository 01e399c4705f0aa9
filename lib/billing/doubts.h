#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_set>
#include <vector>

#include "gpuacct/base/notes.h"
#include "gpuacct/billing/charges.h"

namespace gpuacct {

/// Gathers the reasons why a cluster's charges have no price or an uncertain one, and reports each with its remedy.
class Doubts {
 public:
  Doubts(const Cluster& cluster, const Terms& terms);

  void record(const Charge& charge, Symbol item);
  void report(Notes& notes) const;

 private:
  using Nodes = std::unordered_set<Symbol>;

  void record_unpriced(const Charge& charge, Symbol item);
  void record_without_nodes(const Charge& charge);
  void report_lacks(Notes& notes) const;

  const Cluster& cluster_;
  const Terms& terms_;
  /// Every job has a partition and nodes, so where they are empty they were left out of the input.
  bool names_placement_;
  /// Its partitions would come from its nodes' labels, and no record has one.
  bool lacks_labels_ = false;
  std::vector<const Outage*> node_outages_;
  std::vector<const HostEntry*> dividing_entries_;

  std::set<Symbol> without_rate_;
  Nodes unknown_;
  Nodes maybe_portioned_;
  IntervalSet maybe_portioned_time_;
  std::map<Symbol, Nodes> vague_;                                      ///< By item.
  std::map<Symbol, Nodes> unsized_;                                    ///< Likewise.
  std::map<Symbol, std::pair<Nodes, IntervalSet>> maybe_other_price_;  ///< By product.
  /// The file and line of the first entry that might have applied, had the history named a partition, nodes or a QOS.
  std::string needs_partition_;
  std::string needs_nodes_;
  std::string needs_qos_;
  std::map<Lack, std::set<std::string>> lacking_;  ///< The first few workloads, or machine types.
};

}  // namespace gpuacct
