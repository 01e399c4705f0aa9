#include "gpuacct/billing/trace.h"

#include <algorithm>
#include <deque>
#include <utility>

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
    const AliasEntry* const entry = claim.unit.alias.empty() ? nullptr : terms.aliases.find(in.name, claim.unit.alias);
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
  return found.size() == 1 ? std::move(found.front()) : join(found, "; ");
}

/// The note on the row for the hours that a line has beyond those of its intervals.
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
  if (rows.size() < 2) return;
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

/// Visits each run of neighbours that have the same key.
template <typename Item, typename Key, typename Visit>
void each_group(const std::vector<Item>& items, const Key& key, const Visit& visit) {
  for (auto first = items.begin(); first != items.end();) {
    const auto differs = [&](const Item& item) { return std::invoke(key, item) != std::invoke(key, *first); };
    const auto last = std::find_if(first + 1, items.end(), differs);
    visit(std::span<const Item>(first, last));
    first = last;
  }
}

/// There may be millions of intervals, so it keeps only which records bear on each line, and prices those again when
/// the line's turn comes.
class Tracer {
 public:
  Tracer(const std::vector<InvoiceLine>& lines, const std::map<Symbol, Symbol>& renamed, Filter& filter)
      : renamed_(renamed), filter_(filter) {
    // Hours that are given back as a discount have no intervals of their own.
    for (const InvoiceLine& line : lines) {
      if (line.kind == LineKind::usage) records_[place_of(line)];
    }
  }

  void add(const PricingBasis& basis, Cause cause, int sign) {
    for (const Cluster& cluster : basis.clusters) {
      use_catalogue_of(basis);
      Origin& origin = origins_.emplace_back(*this, basis, cluster, cause, sign);
      on_charge_ = [&](const Origin&, const Charge& charge, const Place& place) {
        const auto found = records_.find(place);
        const Record record{&origin, charge.usage};
        if (found != records_.end() && (found->second.empty() || found->second.back() != record))
          found->second.push_back(record);
      };
      for (const Usage& usage : cluster.history.usage) origin.charges.visit(usage, basis.period, filter_);
    }
  }

  void each_interval(const InvoiceLine& line, const std::function<void(TracedHours&)>& visit) {
    if (line.kind != LineKind::usage) return;
    const Place place = place_of(line);
    std::vector<Record> records = std::move(records_.at(place));
    std::vector<TracedHours> rows;
    const auto pass_on = [&] {
      join_neighbours(rows);
      std::ranges::for_each(rows, visit);
      rows.clear();
    };
    if (line.cause != Cause::none) {
      std::vector<Billed> billed = price(records, place);
      std::ranges::stable_sort(billed, {}, &Billed::subject);
      each_group(billed, &Billed::subject, [&](std::span<const Billed> group) { add_changes(group, rows); });
      return pass_on();
    }
    const auto workload = [](const Record& record) { return record.usage->workload.view(); };
    for (const Record& record : records) __builtin_prefetch(record.usage);  // The records are scattered in memory.
    if (!std::ranges::is_sorted(records, natural_less, workload))
      std::ranges::stable_sort(records, natural_less, workload);
    each_group(records, workload, [&](std::span<const Record> group) {
      for (Billed& each : price(group, place)) rows.push_back(std::move(each.row));
      pass_on();
    });
  }

 private:
  using Place = std::tuple<Interval, Cause, LineKey>;

  /// One cluster, as one basis has it.
  struct Origin {
    Origin(Tracer& tracer, const PricingBasis& of, const Cluster& in, Cause why, int counts_as)
        : basis(of),
          cluster(in),
          cause(why),
          sign(counts_as),
          downtime(of.terms.outages, in.name),
          charges(in, of.terms, [this, &tracer](const Charge& charge) { tracer.share_out(*this, charge); }) {}

    const PricingBasis& basis;
    const Cluster& cluster;
    Cause cause;
    int sign;
    Downtime downtime;
    Charges charges;
  };

  struct Record {
    Origin* origin;
    const Usage* usage;

    friend bool operator==(const Record&, const Record&) = default;
  };

  [[nodiscard]] Place place_of(const InvoiceLine& line) const {
    return {line.used, line.cause, key_of(line).after(renamed_)};
  }

  void use_catalogue_of(const PricingBasis& basis) {
    if (std::exchange(catalogue_of_, &basis) != &basis) catalogue_.emplace(basis.terms.catalogue);
  }

  void share_out(Origin& origin, const Charge& charge) {
    if (charge.is_only_a_doubt()) return;
    for (const Stake& stake : stakes_of(charge.payer, charge.stakes)) {
      on_charge_(origin, charge,
                 {origin.basis.period, origin.cause, key_of(origin.cluster.name, charge, stake).after(renamed_)});
    }
  }

  /// What these records bring to one line.
  std::vector<Billed> price(std::span<const Record> records, const Place& wanted) {
    std::vector<Billed> all;
    on_charge_ = [&](Origin& origin, const Charge& charge, const Place& place) {
      if (std::is_neq(place <=> wanted)) return;
      TracedHours& row = all.emplace_back(Billed{.sign = origin.sign, .downtime = &origin.downtime}).row;
      row.usage = charge.usage;
      row.when = charge.when;
      row.outage = charge.outage;
      row.units = charge.units;
      row.rounding = charge.rounding;
      row.hours = to_hours(charge.units.count * charge.billed());
      if (charge.share != nullptr) row.share = *charge.share;
      if (charge.share != nullptr) row.evidence = evidence_for(charge, origin.cluster, origin.basis.terms);
    };
    for (const auto& [origin, usage] : records) {
      use_catalogue_of(origin->basis);
      origin->charges.visit(*usage, origin->basis.period, filter_);
    }
    return all;
  }

  const std::map<Symbol, Symbol>& renamed_;
  Filter& filter_;
  const PricingBasis* catalogue_of_ = nullptr;
  std::optional<catalogue::InUse> catalogue_;
  std::deque<Origin> origins_;
  std::map<Place, std::vector<Record>> records_;
  /// Gets each payer's part of each charge, with the line that it belongs on.
  std::function<void(Origin&, const Charge&, const Place&)> on_charge_;
};

}  // namespace

void trace_lines(const std::vector<InvoiceLine>& lines, const PricingBasis& basis,
                 const std::vector<Revision>& revisions, const std::map<Symbol, Symbol>& renamed, Filter& filter,
                 const TraceVisit& visit) {
  Tracer tracer(lines, renamed, filter);
  tracer.add(basis, Cause::none, 1);
  for (const Revision& revision : revisions) {
    tracer.add(revision.before, revision.cause, -1);
    tracer.add(revision.after, revision.cause, 1);
  }
  for (const InvoiceLine& line : lines) {
    if (!line.has_hours()) {
      visit({.line = &line, .note = line.note});
      continue;
    }
    std::optional<Rounding> rounding;  // Of the last interval.
    Fraction exact;
    Fraction printed;
    tracer.each_interval(line, [&](TracedHours& row) {
      row.line = &line;
      if (line.share != 1) row.hours = row.hours * line.share;
      exact += row.hours;
      printed += row.hours = row.hours.rounded(6);
      rounding = row.rounding;
      visit(row);
    });
    if (printed == line.hours) continue;
    std::string note = note_on_rest(line, rounding.has_value(), exact, rounding.value_or(basis.terms.rounding));
    visit({.line = &line, .hours = line.hours - printed, .note = std::move(note)});
  }
}

}  // namespace gpuacct
