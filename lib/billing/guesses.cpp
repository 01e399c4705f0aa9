#include "guesses.h"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"
#include "gpuacct/billing/coverage.h"
#include "gpuacct/billing/invoice.h"

namespace gpuacct {
namespace {

/// Unit-seconds by line, and by the part of the price that is taken off.
using Cost = std::map<std::pair<LineKey, Fraction>, Fraction>;

/// `hosts`, with every other that the cluster is known to have. A glob stands for the hosts that it matches.
std::set<Symbol> known_hosts(const Cluster& cluster, const Terms& terms, std::set<Symbol> hosts) {
  for (const NodeSpan& span : cluster.history.nodes) hosts.insert(span.node);
  for (const Node& node : cluster.snapshot.nodes) hosts.insert(node.name);
  std::set<const HostEntry*> entries;
  for (const Symbol host : hosts) {
    for (const HostEntry* entry : terms.hosts.matches(cluster.name, host)) entries.insert(entry);
  }
  for (const HostEntry& entry : terms.hosts.entries()) {
    if (!entry.cluster.empty() && entry.cluster != cluster.name) continue;
    // The hosts of one entry have the same cards, so the first stands for all.
    const std::vector<std::string> names = expand_hostlist(entry.match);
    if (!names.empty() && !entries.contains(&entry)) hosts.emplace(names.front());
  }
  hosts.erase(Symbol());
  return hosts;
}

class Comparison {
 public:
  Comparison(const Cluster& cluster, Interval period, const Terms& terms, Filter filter)
      : cluster_(cluster),
        period_(period),
        terms_(terms),
        filter_(std::move(filter)),
        resolver_(cluster, terms.hosts),
        charges_(cluster, terms, [this](const Charge& charge) { add(charge); }) {}

  bool hour_matters(const Usage& usage) {
    Usage later = usage;
    later.when = {usage.when.start + hour, usage.when.end + hour};
    return cost_of(usage) != cost_of(later);
  }

  bool is_charged(const Usage& usage) { return !cost_of(usage).empty(); }

  bool host_matters(const Usage& usage) {
    const Cost billed = cost_of(usage);
    if (billed.empty()) return false;
    if (!hosts_) {
      for (const Usage& each : cluster_.history.usage) in_use_.insert(each.nodes);
      hosts_ = known_hosts(cluster_, terms_, {in_use_.begin(), in_use_.end()});
    }
    return std::ranges::any_of(*hosts_, [&](Symbol host) {
      Usage there = usage;
      there.nodes = host;
      return could_run(there) && cost_of(there) != billed;
    });
  }

 private:
  /// False for a host that is not known to have the kind of card that was asked for.
  bool could_run(const Usage& usage) {
    const Instant at = std::max(usage.when.start, period_.start);
    const std::vector<HostEntry> table = terms_.hosts.lookup(cluster_.name, usage.nodes, at);
    return std::ranges::all_of(usage.request->claims, [&](const Claim& claim) {
      const std::optional<Product> asked = resolver_.resolve({}, {&claim, 1}, at).front().gpu.product;
      if (!table.empty()) return !entries_for(claim.unit, asked, table).empty();
      return resolver_.resolve(usage.nodes, {&claim, 1}, at).front().gpu.product != asked ||
             in_use_.contains(usage.nodes);
    });
  }

  void add(const Charge& charge) {
    if (!charge.relief.billable || charge.billed() == 0 || charge.is_only_a_doubt()) return;
    LineKey key = key_of(cluster_.name, charge);
    if (key.price) key.item = {};  // Two items with the same price count as one.
    cost_[{key, charge.relief.discount}] += charge.units.count * charge.billed();
  }

  Cost cost_of(const Usage& usage) {
    charges_.visit(usage, period_, filter_);
    return std::exchange(cost_, {});
  }

  const Cluster& cluster_;
  Interval period_;
  const Terms& terms_;
  Filter filter_;
  Resolver resolver_;
  Cost cost_;
  Charges charges_;
  std::optional<std::set<Symbol>> hosts_;
  std::unordered_set<Symbol> in_use_;
};

}  // namespace

void report_guesses(const Cluster& cluster, Interval period, const Terms& terms, const Filter& filter, Notes& notes) {
  if (cluster.history.guesses.empty()) return;
  Comparison comparison(cluster, period, terms, filter);
  std::map<Guess::Kind, std::pair<std::set<std::string>, IntervalSet>> found;
  for (const auto& [kind, usage] : cluster.history.guesses) {
    const bool matters = kind == Guess::Kind::host    ? comparison.host_matters(usage)
                         : kind == Guess::Kind::later ? comparison.hour_matters(usage)
                                                      : comparison.is_charged(usage);
    if (!matters) continue;
    found[kind].first.insert(usage.workload.str());
    found[kind].second.add(kind == Guess::Kind::later ? usage.when : usage.when.clip(period));
  }
  for (const auto& [kind, what] : found) {
    const std::string names = abridged({what.first.begin(), what.first.end()});
    if (kind == Guess::Kind::times) {
      report_doubt(cluster.name,
                   {"no-server-events", what.second,
                    fmt::format("{}: the hours of {} are not sure without events; add 'openstack server event list "
                                "--long ID -f json', collect that time again, or list it in accepted_gaps",
                                cluster.name.str(), names)},
                   terms, notes);
      continue;
    }
    report_doubt(cluster.name,
                 kind == Guess::Kind::later
                     ? repeated_hour_doubt(cluster.name, names, what.second)
                     : Doubt{"unknown-host", what.second,
                             fmt::format("{}: no listing saw the host of {} for {}, and the price depends on it; "
                                         "collect a listing of that time with --now, or list it in accepted_gaps",
                                         cluster.name.str(), names, to_string(what.second.extent()))},
                 terms, notes);
  }
}

}  // namespace gpuacct
