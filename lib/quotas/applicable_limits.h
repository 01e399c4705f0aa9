#pragma once

#include <map>
#include <set>
#include <vector>

#include "gpuacct/quotas/need.h"

/// Which of a project's limits a job has to pass.
namespace gpuacct {

/// What is looked up once in a cluster for one need, and used for all its projects. It points into the cluster.
struct ClusterIndex {
  ClusterIndex(const Cluster& cluster, const Need& need);

  [[nodiscard]] const std::vector<const Membership*>& members_of(Symbol project) const;

  bool lists_user = false;                                       ///< The input lists the projects of the need's user.
  bool has_type = false;                                         ///< The need's type is one of the scheduler's own.
  std::map<Symbol, std::vector<const Membership*>> memberships;  ///< By project.
  /// The limits behind the LocalQueues that --queue names, each with the LocalQueue's project.
  std::set<std::pair<const Quota*, Symbol>> named_locally;
  std::map<Symbol, std::vector<const Quota*>> without_flavors;  ///< By queue, for those without flavors.
};

/// Those in one region that are on the need's card and of this class. The cap on all regions is not among them.
std::vector<const Quota*> regional_limits(const std::vector<const Quota*>& limits, Symbol region, const Need& need,
                                          QuotaClass quota_class);

/// A job as the scheduler would see it.
struct Submission {
  /// With its default QOS filled in. The partition is cleared unless the user has an association for it.
  Need need;
  bool has_qos = true;                  ///< False if the input says that the job may not have that QOS.
  Symbol qos_with_unknown_limits = {};  ///< The job's QOS, if the input lacks some of its limits.
};

/// The project's routes that have the need's GPUs; only those of the need's queue, if it names one.
std::vector<Route> routes_for(const std::vector<const Quota*>& limits, const Need& need);
/// `limits` without those of queues that are not on the route.
std::vector<const Quota*> limits_along(std::vector<const Quota*> limits, const Route& route);

/// The partitions to which a user is confined in this project; none if any will do.
std::vector<Symbol> only_partitions(Symbol user, const ClusterIndex& lookup, Symbol project);

/// If `only_partitions` gives any for the need's user, the need must name one of them.
Submission as_submitted(Need need, const ClusterIndex& lookup, Symbol project);

/// The limits that apply to a submitted job, on a platform without regions.
std::vector<const Quota*> non_regional_limits(const std::vector<const Quota*>& limits, const Need& need,
                                              const ClusterIndex& lookup);

/// The class of limit for the need: on-demand, preemptible, or one of those for workstations.
QuotaClass class_of(const Need& need, bool spot);

/// Those on the need's GPUs, CPUs and memory, whether or not this job would come under them.
std::vector<const Quota*> limits_on(const std::vector<const Quota*>& limits, const Need& need,
                                    const ClusterIndex& lookup);

}  // namespace gpuacct
