#pragma once

#include <map>
#include <set>
#include <vector>

#include "gpuacct/quotas/need.h"

/// Which of a project's limits a job has to pass.
namespace gpuacct {

/// What a cluster says of one need, gathered once for all of its projects. It points into the cluster.
struct Survey {
  Survey(const Cluster& cluster, const Need& need);

  [[nodiscard]] const std::vector<const Membership*>& members_of(Symbol project) const;

  bool lists_user = false;                                       ///< The input lists the projects of the need's user.
  bool has_type = false;                                         ///< The need's type is one of the scheduler's own.
  std::map<Symbol, std::vector<const Membership*>> memberships;  ///< By project.
  /// The limits of the queues that the need names by a project's own name for them, each with that project.
  std::set<std::pair<const Quota*, Symbol>> named_locally;
  std::map<Symbol, std::vector<const Quota*>> without_flavors;  ///< The limits on the way through such a queue.
};

/// Those in one region that are on the need's card and of this class. The cap on all regions is not among them.
std::vector<const Quota*> regional_limits(const std::vector<const Quota*>& limits, Symbol region, const Need& need,
                                          QuotaClass quota_class);

/// One way in which a job may reach the scheduler.
struct Submission {
  /// With the QOS that the job gets, and without a partition in which its user is like any other.
  Need need;
  bool has_qos = true;                  ///< False if the input says that the job may not have that QOS.
  Symbol qos_with_unknown_limits = {};  ///< The job's QOS, if the input lacks some of its limits.
};

/// The ways through a project's queues that have the need's GPUs; only those of its queue, if it names one.
std::vector<Route> routes_for(const std::vector<const Quota*>& limits, const Need& need);
/// Less the limits of queues that are not on the route.
std::vector<const Quota*> limits_along(std::vector<const Quota*> limits, const Route& route);

/// The partitions to which a user is confined in this project; none if any will do.
std::vector<Symbol> only_partitions(Symbol user, const Survey& survey, Symbol project);

/// The need must name one of its user's only partitions, if there are such.
Submission as_sent(Need need, const Survey& survey, Symbol project);

/// For a platform without regions, and a need as it is sent.
std::vector<const Quota*> non_regional_limits(const std::vector<const Quota*>& limits, const Need& need,
                                              const Survey& survey);

/// The class that the need's type and manner ask for.
QuotaClass class_of(const Need& need, bool spot);

/// Those on the need's GPUs, CPUs and memory, whether or not this job would come under them.
std::vector<const Quota*> limits_on(const std::vector<const Quota*>& limits, const Need& need, const Survey& survey);

}  // namespace gpuacct
