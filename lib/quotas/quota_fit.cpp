#include "gpuacct/quotas/quota_fit.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "applicable_limits.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();

Symbol everywhere() { return Symbol("global"); }
Symbol region_of(const Quota* quota) { return quota->reach.region; }

/// How many jobs fit in a limit. If its use is unknown, this is an upper bound.
std::int64_t room_in(const Quota& quota, const Need& need) {
  if (quota.is_closed()) return 0;
  if (!quota.limit) return unlimited;
  if (quota.measure.is_per_job()) return need.amount_in(quota) > quota.limit ? 0 : unlimited;
  const Fraction free = quota.free().value_or(*quota.limit);
  return quota.measure.in_minutes() ? (free.is_zero() ? 0 : unlimited) : (free / need.amount_in(quota)).to_integer();
}

/// True if `room_in` is exact. A budget of minutes whose use is unknown is assumed not to be spent.
bool is_certain(const Quota* quota) {
  return !quota->limit || quota->used || quota->measure.is_per_job() || quota->measure.in_minutes();
}

void judge(Fit& fit, const Need& need) {
  std::int64_t most = unlimited;
  fit.binds = nullptr;
  for (const Quota* quota : fit.limits) {
    if (room_in(*quota, need) >= most) continue;
    most = room_in(*quota, need);
    fit.binds = quota;
  }
  const bool certain = most == 0 || std::ranges::all_of(fit.limits, is_certain);
  fit.verdict = !certain ? FitVerdict::unknown : most == 0 ? FitVerdict::no : FitVerdict::yes;
  fit.jobs = certain && most != unlimited ? std::optional(most) : std::nullopt;
  if (!certain) fit.note = fmt::format("the input does not say what is used; at most {} would fit", most);
  if (most == unlimited) fit.note = "no limit applies";
  if (most > 0 || !fit.binds->queue) return;
  const auto is_owed = [&](const Quota* quota) {
    return quota->scope != fit.route.queue ||
           quota->used.value_or(0) + need.amount_in(*quota) <= quota->queue->guaranteed;
  };
  const auto is_closed = [](const Quota* quota) { return quota->is_closed(); };
  const auto has_room = [&](const Quota* quota) { return quota->queue || room_in(*quota, need) > 0; };
  if (std::ranges::any_of(fit.limits, is_closed)) {
    fit.note = "the queue admits nothing at present";
  } else if (std::ranges::all_of(fit.limits, has_room) &&
             std::ranges::all_of(fit.limits, [&](const Quota* quota) { return !quota->queue || is_owed(quota); })) {
    fit.note = "it is within the queue's guarantee, so it may start by preempting work that borrows";
  }
}

void mark_unknown(Fit& fit, std::string why) {
  fit.verdict = FitVerdict::unknown;
  fit.jobs.reset();
  fit.note = std::move(why);
}

void fit_region(Fit& fit, const std::vector<const Quota*>& limits, const Need& need) {
  const auto try_class = [&](Fit& attempt, bool spot) {
    attempt.limits = regional_limits(limits, attempt.region, need, class_of(need, spot));
    const bool found = !attempt.limits.empty();
    std::ranges::copy_if(limits, std::back_inserter(attempt.limits),
                         [](const Quota* quota) { return quota->reach.quota_class == QuotaClass::all; });
    judge(attempt, need);
    if (found || attempt.verdict == FitVerdict::no) return found;
    attempt.binds = nullptr;
    const bool has_region = std::ranges::count(limits, attempt.region, region_of) > 0;
    mark_unknown(attempt, !has_region ? "the input has no limits of the region"
                          : need.type.empty()
                              ? "limits here are by product; name one in --need"
                              : fmt::format("the input has no {} limit on {}{}", to_string(class_of(need, spot)),
                                            quote(need.type),
                                            is_in_catalogue(need) ? "; newer cards have theirs in Cloud Quotas" : ""));
    return false;
  };
  if (!try_class(fit, need.spot) || !need.spot || fit.limits.front()->limit != 0) return;
  Fit ordinary = fit;
  try_class(ordinary, false);
  if (ordinary.verdict != FitVerdict::no)
    mark_unknown(fit, "a project that never had preemptible quota may fall back on its on-demand quota");
}

/// True if the input lists the user's projects, and this is none of them.
bool is_outsider(Symbol user, const ClusterIndex& lookup, Symbol project) {
  return lookup.lists_user && std::ranges::count(lookup.members_of(project), user, &Membership::user) == 0;
}

void refuse(Fit& fit, std::string why) {
  fit.verdict = FitVerdict::no;
  fit.jobs = 0;
  fit.note = std::move(why);
}

void fit_as_submitted(const ClusterIndex& lookup, Fit& fit, const std::vector<const Quota*>& limits, const Need& need) {
  const Submission sent = as_submitted(need, lookup, fit.project);
  if (!sent.has_qos && need.qos.empty())
    return mark_unknown(fit, "the input names no default QOS that the job may use; name one with --qos");
  if (!sent.has_qos) {
    return refuse(fit, lookup.lists_user
                           ? fmt::format("{} may not use the QOS {}", need.user.str(), quote(need.qos.str()))
                           : fmt::format("nobody in this project may use the QOS {}", quote(need.qos.str())));
  }
  fit.limits = non_regional_limits(limits, sent.need, lookup);
  judge(fit, need);
  if (fit.verdict != FitVerdict::no && !sent.qos_with_unknown_limits.empty()) {
    fit.qos_with_unknown_limits = sent.qos_with_unknown_limits;
    return mark_unknown(
        fit, fmt::format("the QOS {} may have limits that the input lacks", quote(sent.qos_with_unknown_limits.str())));
  }
  std::set<std::string> others;
  for (const Quota* quota : limits_on(limits, need, lookup)) {
    const bool is_other_user = !need.user.empty() && !quota->reach.user.empty() && quota->reach.user != need.user;
    const bool may_apply = std::ranges::count(fit.limits, quota) == 0 && !is_other_user && !quota->reach.words.empty();
    if (may_apply && room_in(*quota, need) < fit.jobs.value_or(unlimited))
      others.insert(replace_all(quota->reach.words, ", ", " with "));
  }
  if (fit.verdict == FitVerdict::yes && !others.empty())
    fit.note = "fewer for " + abridged(std::vector(others.begin(), others.end()));
}

/// The job runs in one of these partitions, and the input does not say which is the default. The answer is that of the
/// tightest, or unknown if the job fits in only some.
void fit_in_each(const ClusterIndex& lookup, Fit& fit, const std::vector<const Quota*>& limits, Need need,
                 const std::vector<Symbol>& partitions) {
  std::vector<Fit> fits(partitions.size(), fit);
  for (std::size_t index = 0; index < fits.size(); ++index) {
    need.partition = partitions[index];
    fit_as_submitted(lookup, fits[index], limits, need);
    const std::string& note = fits[index].note;
    fits[index].note = fmt::format("in partition {}{}{}", need.partition.str(), note.empty() ? "" : ": ", note);
  }
  if (std::ranges::count(fits, fits.front().verdict, &Fit::verdict) != std::ssize(fits))
    return mark_unknown(fit, "it depends on the partition; name one with --partition");
  fit = std::ranges::min(fits, {}, [](const Fit& each) { return each.jobs.value_or(unlimited); });
}

void fit_without_regions(const ClusterIndex& lookup, Fit& fit, const std::vector<const Quota*>& limits,
                         const Need& need) {
  if (limits.empty()) return mark_unknown(fit, "the input has no quota of this project");
  if (is_outsider(need.user, lookup, fit.project))
    return refuse(fit, need.user.str() + " is not a user of this project");
  const std::vector<Symbol> partitions = only_partitions(need.user, lookup, fit.project);
  if (partitions.empty() || std::ranges::count(partitions, need.partition) > 0)
    return fit_as_submitted(lookup, fit, limits, need);
  if (need.partition.empty()) return fit_in_each(lookup, fit, limits, need, partitions);
  refuse(fit, fmt::format("{} is not a user of this project in the partition {}", need.user.str(),
                          quote(need.partition.str())));
}

/// Adds a row for each route through the queues. The job needs to fit in only one.
void fit_routes(const ClusterIndex& lookup, const Fit& blank, std::vector<const Quota*> limits, Need need,
                std::vector<Fit>& fits) {
  for (const Quota* quota : limits) {
    if (lookup.named_locally.contains({quota, blank.project})) need.queue = quota->scope;
  }
  // Any project may name a queue that has no flavors.
  if (const auto open = lookup.without_flavors.find(need.queue); open != lookup.without_flavors.end()) {
    for (const Quota* quota : open->second) {
      if (std::ranges::count(limits, quota) == 0) limits.push_back(quota);
    }
  }
  const std::vector<Route> routes = routes_for(limits, need);
  for (const Route& route : routes) {
    Fit& fit = fits.emplace_back(blank);
    fit.route = route;
    fit_without_regions(lookup, fit, limits_along(limits, route), need);
  }
  if (!routes.empty()) return;
  const auto has_flavors = [](const Quota* quota) { return quota->queue && !quota->queue->local_names.empty(); };
  Fit& fit = fits.emplace_back(blank);
  if (!need.queue.empty() || std::ranges::any_of(limits, has_flavors) || (blank.project.empty() && !limits.empty())) {
    return refuse(fit, need.queue.empty()
                           ? "none of the project's queues has such GPUs"
                           : fmt::format("the project has no such GPUs in the queue {}", quote(need.queue.str())));
  }
  if (!limits.empty() && limits_along(limits, {}).empty()) return judge(fit, need);
  fit_without_regions(lookup, fit, limits_along(limits, {}), need);
}

Symbol as_listed(Symbol name, const std::set<Symbol>& names) {
  const auto same = std::ranges::find(names, lower(name.str()), [](Symbol each) { return lower(each.str()); });
  return same == names.end() || names.contains(name) ? name : *same;
}

/// Slurm finds a QOS, and the association for a partition, in any letter case.
Need with_names_as_listed(Need need, std::span<const Cluster> clusters) {
  std::set<Symbol> qos;
  std::set<Symbol> partitions;
  for (const Cluster& cluster : clusters) {
    for (const Quota& quota : cluster.snapshot.quotas) {
      qos.insert(quota.reach.qos);
      partitions.insert(quota.reach.partition);
    }
    for (const Membership& one : cluster.snapshot.memberships) {
      qos.insert(one.allowed_qos.begin(), one.allowed_qos.end());
      partitions.insert(one.partition);
    }
  }
  need.qos = as_listed(need.qos, qos);
  need.partition = as_listed(need.partition, partitions);
  return need;
}

void add_project(const ClusterIndex& lookup, const Cluster& cluster, Symbol project,
                 const std::vector<const Quota*>& limits, FitReport& report, Notes& notes) {
  const Need& need = report.need;
  if (std::ranges::all_of(limits, [](const Quota* quota) { return quota->reach.region.empty(); })) {
    fit_routes(lookup, {.cluster = &cluster, .project = project}, limits, need, report.fits);
    return;
  }
  std::set<Symbol> regions;
  for (const std::string& region : need.regions) regions.emplace(region);
  for (const Quota* quota : limits) {
    if (need.regions.empty() && quota->reach.region != everywhere()) regions.insert(quota->reach.region);
  }
  if (regions.empty()) regions.emplace();
  for (const Symbol region : regions) {
    Fit& fit = report.fits.emplace_back(Fit{.cluster = &cluster, .project = project, .region = region});
    fit_region(fit, limits, need);
    if (fit.verdict == FitVerdict::yes && !need.cpus.is_zero())
      mark_unknown(fit, "the GPUs fit; which limit is on the CPUs depends on the machine's family");
  }
  if (std::ranges::count(limits, everywhere(), region_of) == 0) {
    notes.note(
        {"no-global-quota", cluster.name},
        "a cap on all regions together is checked only for projects whose 'gcloud compute project-info describe' is "
        "given");
  }
}

/// The commands that raise the limits enough for `more` jobs, on top of those already counted in `taken`.
std::vector<std::string> raises_for(const Fit& fit, const Need& need, std::int64_t more,
                                    const std::map<const Quota*, std::int64_t>& taken) {
  std::vector<std::string> commands;
  for (const Quota* quota : fit.limits) {
    const std::int64_t jobs = quota->measure.is_per_job() ? 1 : more + (taken.contains(quota) ? taken.at(quota) : 0);
    const Fraction enough = quota->filled() + Fraction(jobs) * need.amount_in(*quota);
    if (quota->limit && !quota->measure.in_minutes() && enough > *quota->limit && !quota->raise.before.empty())
      commands.push_back(quota->raise.to(enough));
  }
  return commands;
}

/// Limits nest (a region in a project, an account in its parent), so filling each fit in turn carries the most.
Pooled pool_of(FitReport& report, std::int64_t wanted) {
  Pooled pool{.wanted = wanted};
  std::map<const Quota*, std::int64_t> taken;
  std::map<std::pair<const Cluster*, Symbol>, std::int64_t> by_project;
  bool shares_a_limit = false;
  for (const Fit& fit : report.fits) {
    if (fit.verdict != FitVerdict::yes) continue;
    std::int64_t jobs = fit.jobs.value_or(wanted);
    for (const Quota* quota : fit.limits) jobs = std::min(jobs, room_in(*quota, report.need) - taken[quota]);
    for (const Quota* quota : fit.limits) {
      taken[quota] += jobs;
      shares_a_limit = shares_a_limit || (quota->members.size() > 1 &&
                                          room_in(*quota, report.need) - taken[quota] < wanted - pool.carried - jobs);
    }
    pool.carried += jobs;
    if (jobs > 0) by_project[{fit.cluster, fit.project}] += jobs;
  }
  const std::int64_t missing = wanted - pool.carried;
  const bool doubtful = std::ranges::count(report.fits, FitVerdict::unknown, &Fit::verdict) > 0;
  pool.verdict = missing <= 0 ? FitVerdict::yes : doubtful ? FitVerdict::unknown : FitVerdict::no;
  if (pool.verdict == FitVerdict::yes) pool.more_projects = 0;
  if (pool.verdict != FitVerdict::no) return pool;
  pool.more_gpus = missing * report.need.count;
  for (const auto& [project, jobs] : by_project)
    pool.per_project = pool.per_project == 0 ? jobs : std::min(pool.per_project, jobs);
  if (pool.per_project > 0 && !shares_a_limit) pool.more_projects = (missing + pool.per_project - 1) / pool.per_project;
  for (Fit& fit : report.fits) fit.raises = raises_for(fit, report.need, missing, taken);
  return pool;
}

}  // namespace

FitReport fit_quotas(std::span<const Cluster> clusters, const Need& need, std::optional<std::int64_t> jobs,
                     Filter& filter, Notes& notes) {
  FitReport report{.need = with_names_as_listed(need, clusters)};
  report_unmatched(report.need, clusters, notes);
  const bool is_input_incomplete = notes.is_incomplete();
  std::set<Symbol> seen;
  for (const Cluster& cluster : clusters) {
    std::map<Symbol, std::vector<const Quota*>> projects;
    for (const Quota& quota : cluster.snapshot.quotas) {
      for (const Symbol name : quota.members.empty() ? std::vector{quota.project} : quota.members) {
        if (!name.empty() && filter.keeps_project(name)) projects[name].push_back(&quota);
      }
    }
    // Queues that nothing is seen to use have a row of their own, if there is no other.
    const bool lacks_users = projects.empty() && filter.values().projects.empty();
    for (const Quota& quota : cluster.snapshot.quotas) {
      if (lacks_users && quota.queue) projects[Symbol()].push_back(&quota);
    }
    const ClusterIndex lookup(cluster, report.need);
    for (const auto& [project, limits] : projects) {
      if (filter.values().projects.empty() && is_outsider(need.user, lookup, project)) continue;
      add_project(lookup, cluster, project, limits, report, notes);
      seen.insert(project);
    }
  }
  for (const std::string& name : filter.values().projects) {
    if (!clusters.empty() && seen.emplace(name).second)
      add_project({clusters.front(), report.need}, clusters.front(), Symbol(name), {}, report, notes);
  }

  const bool lacks_queues = std::ranges::count(notes.entries(), "no-queues", &Notes::Entry::code) > 0;
  std::map<std::pair<const Cluster*, Symbol>, FitVerdict> best;
  for (Fit& fit : report.fits) {
    if (lacks_queues && fit.verdict == FitVerdict::yes && fit.route.queue.empty())
      mark_unknown(fit, "the input lacks the queues");
    if (!fit.qos_with_unknown_limits.empty())
      notes.incomplete({"qos-limits-needed", fit.qos_with_unknown_limits}, "{}; add the list of QOS with their limits",
                       fit.note);
    FitVerdict& verdict = best.try_emplace({fit.cluster, fit.project}, fit.verdict).first->second;
    verdict = std::max(verdict, fit.verdict);
    if (fit.verdict == FitVerdict::no) fit.raises = raises_for(fit, need, 1, {});
  }
  report.verdict = best.empty() ? FitVerdict::unknown : FitVerdict::yes;
  for (const auto& [project, verdict] : best) report.verdict = std::min(report.verdict, verdict);
  if (jobs && !best.empty()) report.verdict = report.pool.emplace(pool_of(report, *jobs)).verdict;
  // The input is incomplete, and the missing part may have room.
  if (report.verdict == FitVerdict::no && is_input_incomplete) report.verdict = FitVerdict::unknown;
  if (report.verdict == FitVerdict::unknown)
    notes.incomplete({"fit-unknown"}, "the input is not enough to say whether it fits");
  return report;
}

}  // namespace gpuacct
