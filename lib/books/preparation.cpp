#include "gpuacct/books/preparation.h"

#include <algorithm>

#include <span>
#include <unordered_set>
#include "coldfront/reader.h"
#include "gpuacct/audit/joins.h"
#include "gpuacct/billing/allocations.h"
#include "gpuacct/billing/coverage.h"
#include "gpuacct/billing/unmatched.h"

namespace gpuacct {
namespace {

void check_coverage(const Cluster& cluster, const Terms& terms, const PeriodQuestion& question) {
  if (!has_history(cluster)) {
    if (!cluster.topics.has(Topic::nodes) && !cluster.topics.has(Topic::holdings)) return;
    question.notes.incomplete({"no-history", cluster.name},
                              "{}: the input has its present state and none of its history, so it is left out",
                              cluster.name.str());
    return;
  }
  report_gaps(cluster, question.period.clip({.end = question.now}), terms, question.notes);
  const auto in_period = [&](const Usage& usage) { return usage.when.overlaps(question.period); };
  if (!cluster.history.usage.empty() && std::ranges::none_of(cluster.history.usage, in_period) &&
      !has_machines_counted_elsewhere(cluster)) {
    question.notes.warn({"no-usage-in-period", cluster.name},
                        "{}: none of its usage is in the period; check that these are the right files",
                        cluster.name.str());
  }
}

}  // namespace

void apply_site_tables(Config& config, std::vector<Cluster>& clusters, const std::vector<Topic>& topics,
                       Interval period, Notes& notes) {
  for (Cluster& cluster : clusters) {
    // A virtual machine without GPUs is of no interest unless a rate prices it.
    if (traits_of(cluster.platform).bills_gpus_alone && !config.terms.rates.prices_cpus(cluster.name, cluster.platform))
      std::erase_if(cluster.history.usage, [](const Usage& usage) { return usage.request->claims.empty(); });
    report_doubts(cluster, period, config.terms, cluster.topics.notes(Topic::history));
    apply_aliases(cluster, config.terms.aliases, period);
  }
  std::vector<Allocation> allocations = config.allocations;
  const auto needs_them = [](Topic topic) {
    return topic == Topic::quotas || topic == Topic::history || topic == Topic::owners;
  };
  if (config.coldfront && std::ranges::any_of(topics, needs_them)) {
    std::string passing;
    std::string& answer = topics.front() == Topic::history ? config.contents[config.coldfront->url] : passing;
    std::ranges::copy(coldfront::fetch_allocations(*config.coldfront, answer, notes), std::back_inserter(allocations));
  }
  apply_allocations(clusters, std::move(allocations), topics.front() == Topic::quotas, config.terms.projects);
  for (const Cluster& cluster : config.terms.projects.entries().empty() ? std::span<Cluster>() : clusters) {
    std::unordered_set<Symbol> projects;
    for (const Usage& usage : cluster.history.usage) {
      if (usage.when.overlaps(period)) projects.insert(usage.project);
    }
    config.terms.projects.match_any_case(cluster.name, projects);
  }
  // For quotas, a VM counts in its cloud even if it is a node of another cluster.
  if (topics.front() != Topic::quotas) count_machines_once(clusters);
}

void narrow_to_question(const Terms& terms, std::vector<Cluster>& clusters, const std::vector<Topic>& topics,
                        Interval period, Filter& filter, Notes& notes) {
  std::vector<Symbol> names;
  names.reserve(clusters.size());
  for (const Cluster& cluster : clusters) names.push_back(cluster.name);
  report_unseen_clusters(terms, names, period, notes);
  std::erase_if(clusters, [&](const Cluster& cluster) { return !filter.keeps_cluster(cluster.name); });
  filter.require_clusters(notes);
  for (const Cluster& cluster : clusters) {
    for (const Topic topic : topics) notes.add(cluster.topics.notes(topic));
  }
}

std::vector<Cluster> prepare_history(Config& config, std::vector<Cluster> clusters, const PeriodQuestion& question,
                                     Notes::Level unfinished) {
  const auto& [period, now, filter, notes] = question;
  apply_site_tables(config, clusters, {Topic::history}, period, notes);
  lend_readings(clusters);
  narrow_to_question(config.terms, clusters, {Topic::history}, period, filter, notes);
  for (const Cluster& cluster : clusters) check_coverage(cluster, config.terms, question);
  std::erase_if(clusters, [](const Cluster& cluster) { return !has_history(cluster); });
  if (period.end > now) {
    notes.add(unfinished, {"period-not-over"},
              fmt::format("the period runs until {}, and it is only {}", rfc3339(period.end), rfc3339(now)));
  }
  return clusters;
}

}  // namespace gpuacct
