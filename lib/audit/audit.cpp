#include "gpuacct/audit/audit.h"

#include <algorithm>
#include <array>
#include <map>

#include "gpuacct/base/error.h"
#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"
#include "tests.h"

namespace gpuacct {
namespace {

constexpr std::array verdict_names{"agrees", "differs", "no-witness"};

bool is_about(const AcceptedDifference& entry, const AuditRow& row) {
  if (entry.test != row.test || (!entry.cluster.empty() && entry.cluster != row.cluster)) return false;
  if (entry.subject.empty() || lower(entry.subject) == lower(row.subject)) return true;
  if (row.subject != row.nodes.str()) return false;
  HostIndex hosts;
  within(entry.origin, [&] { hosts.add(entry.subject, 0); });
  return std::ranges::all_of(expand_hostlist(row.subject),
                             [&](const std::string& host) { return hosts.matches(host); });
}

/// The entries have to cover all of its time.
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

/// Runs `tests` on each cluster. The filter is a copy, since what it is asked here says nothing of typos.
template <typename Tests>
Audit run(std::span<const Cluster> clusters, Interval audited, const Terms& terms, Filter filter, const Tests& tests) {
  Audit all;
  for (const Cluster& cluster : clusters) {
    Audit rows;
    tests(cluster, rows);
    for (AuditRow& row : rows) {
      if (!row.nodes.empty() && !filter.keeps_nodes(row.nodes)) continue;
      if (!row.project.empty() && !filter.keeps_project(row.project)) continue;
      row.cluster = cluster.name;
      if (row.verdict == Verdict::differs) accept(row, audited, terms);
      all.push_back(std::move(row));
    }
  }
  return all;
}

}  // namespace

std::string to_string(Verdict verdict) { return verdict_names.at(static_cast<std::size_t>(verdict)); }

Verdict parse_verdict(std::string_view name) {
  const auto* const found = std::ranges::find(verdict_names, name);
  if (found == verdict_names.end()) fail("{} is not a verdict", quote(name));
  return static_cast<Verdict>(found - verdict_names.begin());
}

Audit audit_present(std::span<const Cluster> clusters, const Terms& terms, Instant now, const Filter& filter) {
  const Interval present{now, now + 1};
  return run(clusters, present, terms, filter, [&](const Cluster& cluster, Audit& rows) {
    if (!cluster.topics.has(Topic::nodes) && !cluster.topics.has(Topic::holdings)) return;
    audit::test_cards_now(cluster, terms, now, rows);
    audit::test_unread(cluster.snapshot.witnesses, present, rows);
  });
}

Audit audit_period(std::span<const Cluster> clusters, Interval period, const Terms& terms, const Filter& filter) {
  return run(clusters, period, terms, filter, [&](const Cluster& cluster, Audit& rows) {
    audit::test_cards_in(cluster, terms, period, rows);
    audit::test_unread(cluster.history.witnesses, period, rows);
    audit::test_totals(cluster, period, rows);
  });
}

Audit for_reading(Audit audit) {
  Audit rows;
  std::map<std::size_t, std::vector<std::string>> hosts;
  const auto result = [](const AuditRow& row) {
    return std::tuple(row.test, row.cluster, row.ours, row.theirs, row.unit, row.witness, row.verdict, row.note,
                      row.accepted);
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
