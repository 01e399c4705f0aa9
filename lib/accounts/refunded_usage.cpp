#include "refunded_usage.h"

#include <algorithm>
#include <map>
#include <utility>

#include "gpuacct/base/text.h"

namespace gpuacct::accounts {
namespace {

Symbol present_name(Symbol cluster, const Renamed& renamed) {
  return LineKey{.cluster = cluster}.after(renamed).cluster;
}

/// Adds the unrounded value of the month's usage before `until`, after discounts, to its item in `values`.
void add_values(PricingBasis& basis, Instant until, int sign, const Renamed& renamed,
                std::map<LineKey, Fraction>& values) {
  const Instant end = std::exchange(basis.period.end, until);
  Notes unused;
  for (const InvoiceLine& line : make_invoice(basis, unused)) {
    if (line.rate) values[item_key(line, renamed)] += line.exact_hours * line.rate->per_hour * sign;
  }
  basis.period.end = end;
}

}  // namespace

LineKey item_key(const InvoiceLine& line, const Renamed& renamed) {
  LineKey key = parent_key_of(line).after(renamed);
  if (line.kind == LineKind::refund) key.item = line.parent.item;
  key.price.reset();
  return key;
}

bool is_refunded_by(const OneOff& refund, const Cluster& cluster, const Usage& usage, const Renamed& renamed) {
  if (!refund.cluster.empty() && present_name(refund.cluster, renamed) != present_name(cluster.name, renamed))
    return false;
  std::string_view name = usage.workload.view();
  const bool is_named =
      usage.uid == refund.refund ||
      (strip_prefix(name, refund.refund.str()) &&
       (name.empty() || (traits_of(cluster.platform).has_accounting && contains("_+", name.substr(0, 1)))));
  return is_named && is_same_name(usage.project, refund.project);
}

PricingBasis basis_of_project(const PricingBasis& basis, Symbol project) {
  PricingBasis part;
  part.period = basis.period;
  part.terms = basis.terms;
  for (const Cluster& whole : basis.clusters) {
    Cluster& cluster = part.clusters.emplace_back();
    cluster.name = whole.name;
    cluster.platform = whole.platform;
    cluster.snapshot.nodes = whole.snapshot.nodes;
    cluster.history.nodes = whole.history.nodes;
    cluster.history.labels = whole.history.labels;
    std::ranges::copy_if(whole.history.usage, std::back_inserter(cluster.history.usage), [&](const Usage& usage) {
      return usage.when.overlaps(basis.period) && is_same_name(usage.project, project);
    });
  }
  return part;
}

Removed remove(const OneOff& refund, Remaining& from, const Renamed& renamed) {
  Removed removed;
  const Interval time = refund.when.clip(from.basis.period);
  for (Cluster& cluster : from.basis.clusters) {
    std::vector<Usage> rest;
    for (const Usage& usage : cluster.history.usage) {
      if (!usage.when.overlaps(time) || !is_refunded_by(refund, cluster, usage, renamed)) {
        rest.push_back(usage);
        continue;
      }
      std::get<Usage>(from.gone.emplace_back(&cluster, usage, &refund)).when = usage.when.clip(time);
      removed.when.widen(usage.when.clip(time));
      removed.clusters.insert(present_name(cluster.name, renamed));
      removed.is_exact = removed.is_exact && traits_of(cluster.platform).has_accounting;
      for (const Interval when : IntervalSet(time).outside(usage.when)) rest.emplace_back(usage).when = when;
    }
    cluster.history.usage = std::move(rest);
  }
  return removed;
}

/// All refunds of one item get the same fraction. That makes their sum right even where they overlap, as those of a job
/// array and of one of its tasks do.
std::map<std::size_t, Fraction> refunded_before(const PricingBasis& basis, const Lines& lines, Instant at,
                                                const Renamed& renamed) {
  std::map<std::string, std::vector<OneOff>> by_project;
  for (const InvoiceLine& line : lines) {
    if (line.kind != LineKind::refund) continue;
    OneOff& refund = by_project[lower(line.project.str())].emplace_back();
    std::tie(refund.cluster, refund.project, refund.refund, refund.when) =
        std::tie(line.cluster, line.project, line.subject, line.charged);
  }
  std::map<LineKey, Fraction> early;
  std::map<LineKey, Fraction> whole;
  for (const auto& [project, refunds] : by_project) {
    Remaining rest;
    rest.basis = basis_of_project(basis, refunds.front().project);
    add_values(rest.basis, at, 1, renamed, early);
    add_values(rest.basis, basis.period.end, 1, renamed, whole);
    for (const OneOff& refund : refunds) remove(refund, rest, renamed);
    add_values(rest.basis, at, -1, renamed, early);
    add_values(rest.basis, basis.period.end, -1, renamed, whole);
  }
  std::map<std::size_t, Fraction> parts;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    if (lines[index].kind != LineKind::refund) continue;
    const LineKey key = item_key(lines[index], renamed);
    if (!whole[key].is_zero()) parts[index] = early[key] / whole[key];
  }
  return parts;
}

}  // namespace gpuacct::accounts
