#include "gpuacct/audit/audit.h"

#include <algorithm>
#include <array>
#include <map>

#include <set>
#include "gpuacct/base/error.h"
#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/names.h"
#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"
#include "tests.h"

namespace gpuacct {
namespace {

constexpr std::array verdict_names{"agrees", "differs", "no-witness"};

bool is_about(const AcceptedDifference& entry, const AuditRow& row) {
  if (entry.test != row.test || (!entry.cluster.empty() && !row.cluster.empty() && entry.cluster != row.cluster))
    return false;
  if (entry.subject.empty() || lower(entry.subject) == lower(row.subject)) return true;
  if (row.subject != row.nodes.str()) return false;
  HostIndex hosts;
  within(entry.origin, [&] { hosts.add(entry.subject, 0); });
  return std::ranges::all_of(expand_hostlist(row.subject),
                             [&](const std::string& host) { return hosts.matches(host); });
}

/// Accepts the difference only if the entries of `accepted_differences` cover all of its time.
void accept(AuditRow& row, Interval audited, const Terms& terms) {
  if (row.time.empty()) row.time.add(audited);
  IntervalSet rest = row.time;
  std::vector<std::string> reasons;
  for (const AcceptedDifference& entry : terms.accepted_differences) {
    if (rest.overlap(entry.when) == 0 || !is_about(entry, row)) continue;
    rest = rest.without(IntervalSet(entry.when));
    reasons.push_back(entry.reason);
  }
  if (rest.empty()) row.accepted = join(reasons, "; ");
}

bool keeps(Filter& filter, const AuditRow& row) {
  return (row.nodes.empty() || filter.keeps_nodes(row.nodes)) &&
         (row.project.empty() || filter.keeps_project(row.project));
}

/// Runs `tests` on each cluster. The filter is a copy, so that a match here does not hide a warning about a mistyped
/// value.
template <typename Tests>
Audit run(std::span<const Cluster> clusters, Interval audited, const Terms& terms, Filter filter, const Tests& tests) {
  Audit all;
  for (const Cluster& cluster : clusters) {
    Audit rows;
    tests(cluster, rows);
    for (AuditRow& row : rows) {
      if (!keeps(filter, row)) continue;
      row.cluster = cluster.name;
      if (row.verdict == Verdict::differs) accept(row, audited, terms);
      all.push_back(std::move(row));
    }
  }
  return all;
}

}  // namespace

std::string to_string(Verdict verdict) { return name_in(verdict_names, verdict); }

Verdict parse_verdict(std::string_view name) { return named<Verdict>(verdict_names, name, "a verdict"); }

Audit audit_present(std::span<const Cluster> clusters, const Terms& terms, Instant now, const Filter& filter) {
  const Interval present{now, now + 1};
  return run(clusters, present, terms, filter, [&](const Cluster& cluster, Audit& rows) {
    if (!cluster.topics.has(Topic::nodes) && !cluster.topics.has(Topic::holdings)) return;
    audit::test_cards_now(cluster, terms, now, rows);
    audit::test_held_now(cluster, rows);
    audit::test_busy_now(cluster, now, rows);
    audit::test_capacity_now(cluster, terms, now, rows);
    audit::test_unread(cluster.snapshot.witnesses, terms, present, filter, rows);
    audit::test_twice_now(cluster, clusters, now, rows);
  });
}

Audit audit_counts(std::span<const Cluster> clusters, const Terms& terms, Instant now, const Filter& filter) {
  Audit audit = audit_present(clusters, terms, now, filter);
  // Under --project the holders decide which nodes are shown, so their rows matter then.
  if (filter.values().projects.empty()) std::erase_if(audit, [](const AuditRow& row) { return row.is_of_holders; });
  return audit;
}

Audit audit_holders(std::span<const Cluster> clusters, const Terms& terms, Instant now, const Filter& filter) {
  std::set<std::pair<Symbol, Symbol>> in_use;
  for (const Cluster& cluster : clusters) {
    for (const Holding& holding : cluster.snapshot.holdings) {
      for (const Placement& placement : holding.placements) {
        for (const std::string& host : expand_hostlist(placement.nodes.str()))
          in_use.emplace(cluster.name, Symbol(host));
      }
    }
  }
  Audit audit = audit_present(clusters, terms, now, filter);
  std::erase_if(audit, [&](const AuditRow& row) {
    return row.test == AuditTest::cards && !in_use.contains({row.cluster, row.nodes});
  });
  return audit;
}

Audit audit_period(std::span<const Cluster> clusters, Interval period, const Terms& terms, const Filter& filter) {
  return run(clusters, period, terms, filter, [&](const Cluster& cluster, Audit& rows) {
    audit::test_cards_in(cluster, terms, period, rows);
    audit::test_busy_in(cluster, terms, period, rows);
    audit::test_capacity_in(cluster, terms, period, filter, rows);
    audit::test_unread(cluster.history.witnesses, terms, period, filter, rows);
    audit::test_coverage(cluster, terms, period, rows);
    audit::test_twice_in(cluster, clusters, terms, period, rows);
    audit::test_totals(cluster, period, rows);
  });
}

Audit audit_lines(const PricingBasis& basis, const std::vector<InvoiceLine>& lines, const Filter& filter) {
  Audit all;
  audit::test_tables(basis, lines, filter, filter.values().clusters.empty(), all);
  for (AuditRow& row : all) {
    if (row.verdict == Verdict::differs) accept(row, basis.period, basis.terms);
  }
  const auto test = [&](const Cluster& cluster, Audit& rows) { audit::test_payers(cluster, basis, lines, rows); };
  std::ranges::move(run(basis.clusters, basis.period, basis.terms, filter, test), std::back_inserter(all));
  return all;
}

Audit audit_basis(const PricingBasis& basis, const std::vector<InvoiceLine>& lines) {
  const catalogue::InUse catalogue(basis.terms.catalogue);
  Audit audit = audit_period(basis.clusters, basis.period, basis.terms, {});
  std::ranges::move(audit_lines(basis, lines, {}), std::back_inserter(audit));
  return audit;
}

void filter_audit(Audit& audit, Filter filter) {
  std::erase_if(audit, [&](const AuditRow& row) {
    return !keeps(filter, row) || (!row.cluster.empty() && !filter.keeps_cluster(row.cluster));
  });
  if (filter.values().projects.empty()) return;
  const auto is_of_others = [](const AuditRow& row) { return row.project.empty() && !row.is_unsettled(); };
  std::erase_if(audit, [&](const AuditRow& row) {
    return is_of_others(row) && row.test == AuditTest::unread && !row.subject.empty();
  });
  for (AuditRow& row : audit) {
    if (is_of_others(row) && row.test == AuditTest::capacity && !row.accepted.empty())
      row.note = "more is held than it has";
  }
}

Audit for_reading(Audit audit) {
  Audit rows;
  std::map<std::size_t, std::vector<std::string>> hosts;
  const auto result = [](const AuditRow& row) {
    return std::tuple(row.test, row.cluster, row.ours, row.theirs, row.unit, row.witness, row.verdict, row.note,
                      row.accepted, row.project);
  };
  std::map<decltype(result(audit.front())), std::size_t> places;
  for (AuditRow& row : audit) {
    const bool is_of_a_node = !row.nodes.empty() && row.subject == row.nodes.str();
    const std::size_t place = is_of_a_node ? places.try_emplace(result(row), rows.size()).first->second : rows.size();
    if (is_of_a_node) std::ranges::move(expand_hostlist(row.subject), std::back_inserter(hosts[place]));
    if (place == rows.size()) rows.push_back(std::move(row));
  }
  for (auto& [place, names] : hosts) {
    rows[place].subject = compress_hostlist(std::move(names));
    rows[place].nodes = Symbol(rows[place].subject);
  }
  std::ranges::stable_sort(rows, [](const AuditRow& left, const AuditRow& right) {
    if (left.test != right.test || left.cluster != right.cluster)
      return std::pair(left.test, left.cluster) < std::pair(right.test, right.cluster);
    return natural_less(left.subject, right.subject);
  });
  return rows;
}

}  // namespace gpuacct
