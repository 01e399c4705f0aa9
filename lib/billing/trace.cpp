#include "gpuacct/billing/trace.h"

#include <algorithm>
#include <deque>

#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"

namespace gpuacct {
namespace {

std::string evidence_for(const Charge& charge, const Cluster& in, const Terms& terms) {
  const Gpu& gpu = charge.share->gpu;
  std::vector<std::string> found;
  for (const Claim& claim : charge.usage->request->claims) {
    const Symbol name = claim.unit.alias.empty() ? claim.unit.product : claim.unit.alias;
    if (gpu.source != ProductSource::reported || name.empty()) continue;
    const AliasEntry* const entry = terms.aliases.find(in.name, claim.unit.alias);
    found.push_back("reported as " + (entry == nullptr ? name.str() : entry->alias.str() + ", see " + entry->origin));
  }
  if (gpu.source == ProductSource::reported && found.empty()) found.emplace_back("the node's labels at the time");
  if (gpu.source == ProductSource::inferred)
    found.emplace_back("the node's instance type, its only GPU type, or its labels before and after");
  if (gpu.source == ProductSource::hosts || gpu.sized_by_table) {
    for (const std::string& host : expand_hostlist(charge.usage->nodes.str())) {
      for (const HostEntry& entry : terms.hosts.lookup(in.name, Symbol(host), charge.when.start)) {
        const std::string place = fmt::format("{} ({})", entry.origin, entry.match);
        if (std::ranges::count(found, place) == 0) found.push_back(place);
      }
    }
  }
  return join(found, "; ");
}

/// The time that a line has and its intervals do not account for.
std::string note_on_rest(const InvoiceLine& line, bool has_intervals, const Fraction& exact_hours, Rounding rounding) {
  const bool is_rounding = exact_hours.rounded(6) == line.exact_hours.rounded(6);
  if (line.cause != Cause::none) {
    if (line.kind != LineKind::usage) return line.note;
    if (has_intervals && is_rounding) return line.note + "; rounding";
    return line.note + "; rounding, and hours that another release of gpuacct worked out";
  }
  if (line.kind != LineKind::usage) return line.note + ", on these of the hours above";
  if (!is_rounding) return "rounding, and hours that another release of gpuacct worked out";
  constexpr std::array notes{"rounding to four decimals", "rounding the line up to a whole hour",
                             "rounding each workload up to a whole hour"};
  return notes.at(static_cast<std::size_t>(rounding));
}

/// Records of one workload that merely continue each other are one interval.
void join_neighbours(std::vector<TracedHours>& rows) {
  std::ranges::sort(rows, [](const TracedHours& left, const TracedHours& right) {
    if (left.usage->workload != right.usage->workload)
      return natural_less(left.usage->workload.view(), right.usage->workload.view());
    const auto place = [](const TracedHours& row) {
      return std::tuple(row.usage->uid, row.share ? row.share->gpu.profile : Symbol(),
                        row.share ? name_of(row.share->gpu.product) : Symbol(), row.hours > 0, row.when);
    };
    return place(left) < place(right);
  });
  std::vector<TracedHours> joined;
  for (TracedHours& row : rows) {
    const auto facts = [](const TracedHours& r) {
      return std::tie(r.usage->workload, r.usage->nodes, r.usage->request, r.units.count, r.evidence);
    };
    if (joined.empty() || joined.back().when.end != row.when.start || facts(joined.back()) != facts(row) ||
        (joined.back().hours < 0) != (row.hours < 0)) {
      joined.push_back(std::move(row));
      continue;
    }
    joined.back().when.end = row.when.end;
    joined.back().outage += row.outage;
    joined.back().hours += row.hours;
  }
  rows = std::move(joined);
}

/// An interval as one basis bills it. Its sign is -1 if that is the basis before a revision.
struct Billed {
  TracedHours row;
  int sign = 1;
  Downtime* downtime = nullptr;

  [[nodiscard]] auto subject() const {
    const Usage& usage = *row.usage;
    return std::tuple(usage.uid, usage.uid.empty() ? usage.workload : CompactText(), row.units.count);
  }
};

/// Adds the stretches of one workload at one size in which what is billed does not cancel out.
void add_changes(std::span<const Billed> billed, std::vector<TracedHours>& rows) {
  std::vector<Instant> edges;
  for (const Billed& each : billed) edges.insert(edges.end(), {each.row.when.start, each.row.when.end});
  for (const Interval stretch : cut_at({}, edges)) {
    Seconds net = 0;
    std::array<const Billed*, 2> last_by_sign{};
    for (const Billed& each : billed) {
      if (!each.row.when.overlaps(stretch)) continue;
      net += each.sign * (stretch.length() - each.downtime->within(stretch, each.row.usage->nodes));
      last_by_sign.at(each.sign > 0 ? 1 : 0) = &each;
    }
    if (net == 0) continue;
    const Billed& shown = *last_by_sign.at(net > 0 ? 1 : 0);
    TracedHours& row = rows.emplace_back(shown.row);
    row.when = stretch;
    row.outage = shown.downtime->within(stretch, row.usage->nodes);
    row.hours = to_hours(row.units.count * net);
  }
}

class Tracer {
 public:
  Tracer(const std::vector<InvoiceLine>& lines, const std::map<Symbol, Symbol>& renamed, Filter& filter)
      : renamed_(renamed), filter_(filter) {
    // Hours that are given back as a discount have no intervals of their own.
    for (const InvoiceLine& line : lines) {
      if (line.kind == LineKind::usage) billed_[place_of(line)];
    }
  }

  void add(const PricingBasis& basis, Cause cause, int sign) {
    const catalogue::InUse catalogue(basis.terms.catalogue);
    for (const Cluster& cluster : basis.clusters) {
      Downtime* const downtime = &downtimes_.emplace_back(basis.terms.outages, cluster.name);
      each_charge(cluster, basis.period, basis.terms, filter_, [&](const Charge& charge) {
        if (charge.is_only_a_doubt()) return;
        for (const Stake& stake : stakes_of(charge.payer, charge.stakes)) {
          const auto found = billed_.find({basis.period, cause, key_of(cluster.name, charge, stake).after(renamed_)});
          if (found == billed_.end()) continue;
          Billed& billed = found->second.emplace_back();
          billed.sign = sign;
          billed.downtime = downtime;
          TracedHours& row = billed.row;
          row.usage = charge.usage;
          row.when = charge.when;
          row.outage = charge.outage;
          row.units = charge.units;
          row.rounding = charge.rounding;
          row.hours = to_hours(charge.units.count * charge.billed());
          if (charge.share != nullptr) row.share = *charge.share;
          if (charge.share != nullptr) row.evidence = evidence_for(charge, cluster, basis.terms);
        }
      });
    }
  }

  std::vector<TracedHours> take_intervals(const InvoiceLine& line) {
    if (line.kind != LineKind::usage) return {};
    std::vector<Billed> billed = std::move(billed_.at(place_of(line)));
    std::vector<TracedHours> rows;
    if (line.cause == Cause::none) {
      for (Billed& each : billed) rows.push_back(std::move(each.row));
    } else {
      std::ranges::stable_sort(billed, {}, &Billed::subject);
      for (auto first = billed.begin(); first != billed.end();) {
        const auto last =
            std::find_if(first, billed.end(), [&](const Billed& each) { return each.subject() != first->subject(); });
        add_changes({first, last}, rows);
        first = last;
      }
    }
    join_neighbours(rows);
    return rows;
  }

 private:
  using Place = std::tuple<Interval, Cause, LineKey>;

  [[nodiscard]] Place place_of(const InvoiceLine& line) const {
    return {line.used, line.cause, key_of(line).after(renamed_)};
  }

  const std::map<Symbol, Symbol>& renamed_;
  Filter& filter_;
  std::map<Place, std::vector<Billed>> billed_;
  std::deque<Downtime> downtimes_;
};

}  // namespace

std::vector<TracedHours> trace_lines(const std::vector<InvoiceLine>& lines, const PricingBasis& basis,
                                     const std::vector<Revision>& revisions, const std::map<Symbol, Symbol>& renamed,
                                     Filter& filter) {
  Tracer tracer(lines, renamed, filter);
  tracer.add(basis, Cause::none, 1);
  for (const Revision& revision : revisions) {
    tracer.add(revision.before, revision.cause, -1);
    tracer.add(revision.after, revision.cause, 1);
  }
  std::vector<TracedHours> rows;
  for (const InvoiceLine& line : lines) {
    if (!line.has_hours()) {
      rows.push_back({.line = &line, .note = line.note});
      continue;
    }
    const std::size_t first = rows.size();
    Fraction exact;
    Fraction printed;
    for (TracedHours& row : tracer.take_intervals(line)) {
      row.line = &line;
      exact += row.hours = row.hours * line.share;
      printed += row.hours = row.hours.rounded(6);
      rows.push_back(std::move(row));
    }
    if (printed == line.hours) continue;
    std::string note = note_on_rest(line, rows.size() > first, exact,
                                    rows.size() > first ? rows.back().rounding : basis.terms.rounding);
    rows.push_back({.line = &line, .hours = line.hours - printed, .note = std::move(note)});
  }
  return rows;
}

}  // namespace gpuacct
