#include "gpuacct/checks/overview.h"

#include <algorithm>

#include <array>
#include "gpuacct/audit/audit.h"
#include "gpuacct/audit/joins.h"
#include "gpuacct/base/error.h"
#include "gpuacct/model/job_name.h"

namespace gpuacct {

std::string to_string(SourceHealth::State state) {
  constexpr std::array names{"current", "stale", "not read yet", "down"};
  return names.at(static_cast<std::size_t>(state));
}

std::vector<SourceHealth> whole_sources(const std::vector<SourceHealth>& parts) {
  std::vector<SourceHealth> sources;
  for (const SourceHealth& part : parts) {
    auto whole = std::ranges::find(sources, part.name, &SourceHealth::name);
    if (whole == sources.end()) whole = sources.insert(whole, {.name = part.name});
    if (part.answered) whole->answered = std::min(*part.answered, whole->answered.value_or(distant_future));
    whole->clusters.insert(whole->clusters.end(), part.clusters.begin(), part.clusters.end());
    whole->state = std::max(whole->state, part.state);
    if (part.is_current()) continue;
    whole->fault += (whole->fault.empty() ? "" : "; ") + (part.part.empty() ? "" : part.part.str() + ": ") + part.fault;
  }
  return sources;
}

Overview::Overview(std::vector<Cluster> read, std::vector<SourceHealth> health, const Terms& terms,
                   const CheckOptions& options, Filter filter, Notes from_reading, Depth depth)
    : at(options.now),
      zone(terms.zone),
      currency(terms.currency),
      clusters(std::move(read)),
      sources(std::move(health)),
      notes(std::move(from_reading)) {
  count_machines_once(clusters);
  std::erase_if(clusters, [&](const Cluster& cluster) { return !filter.keeps_cluster(cluster.name); });
  std::ranges::stable_sort(clusters, {}, &Cluster::name);
  stocks = take_inventory(clusters, terms.hosts, at, filter, notes);
  report_audit((depth == Depth::all ? audit_present : audit_counts)(clusters, terms, at, filter), notes);
  Notes of_holders;  // Nodes alone are enough for a view, so the lack of holders does not make it incomplete.
  if (depth == Depth::all) {
    holders = list_holders(clusters, terms, at, filter, of_holders);
    waiting = list_waiting(clusters, terms, at, filter, of_holders);
    findings = run_checks(clusters, terms, options, filter, of_holders);
  }
  for (const Notes::Entry& entry : of_holders.entries())
    notes.add(Notes::Level::note, {entry.code, entry.subject}, entry.text);
  if (!std::ranges::all_of(sources, &SourceHealth::is_up)) return;
  filter.require_clusters(notes);
  filter.report(notes);
}

const SourceHealth& Overview::source_of(Symbol cluster) const {
  for (const SourceHealth& source : sources) {
    if (std::ranges::count(source.clusters, cluster) > 0) return source;
  }
  fail("no source gave the cluster {}", cluster.str());
}

bool Overview::all_current() const { return std::ranges::all_of(sources, &SourceHealth::is_current); }

bool Overview::is_complete() const {
  const auto is_counted = [](const Stock& stock) { return stock.counts.gpus && stock.counts.free; };
  return all_current() && !config_fault && !notes.is_incomplete() && std::ranges::all_of(stocks, is_counted);
}

std::string_view job_name_of(const Holding& holding) { return holding.labels.find(job_name_label).value_or(""); }

std::string figure(const std::optional<Fraction>& number) { return number ? number->decimal(2) : "?"; }

}  // namespace gpuacct
