#include "gpuacct/reports/explain.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <tuple>

#include "columns.h"
#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

using namespace columns;

/// An interval, or with no `usage` what the intervals of a line leave over.
struct Row {
  const InvoiceLine* line = nullptr;
  const Usage* usage = nullptr;
  Interval when;
  Seconds outage = 0;
  std::optional<Share> share;
  Units units;
  Fraction hours;
  std::string evidence;
  std::string note;

  [[nodiscard]] Cell of_interval(const Cell& value) const { return usage != nullptr ? value : Cell(); }
};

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
  if (!line.adjusts.empty()) {
    if (line.hours < 0) return line.note + "; it takes back hours that were billed before";
    if (!has_intervals) return line.note;
    if (exact_hours.rounded(6) != line.hours.rounded(6))
      return line.note + "; less what is on other lines, and rounding";
    return line.note + "; rounding";
  }
  if (line.kind != LineKind::usage) return line.note + ", on these of the hours above";
  if (exact_hours.rounded(6) != line.exact_hours.rounded(6))
    return "rounding, and changes since the month was closed, which a later month adjusts";
  constexpr std::array notes{"rounding to four decimals", "rounding the line up to a whole hour",
                             "rounding each workload up to a whole hour"};
  return notes.at(static_cast<std::size_t>(rounding));
}

/// Records of one workload that merely continue each other are one interval.
void join_neighbours(std::vector<Row>& rows) {
  std::ranges::sort(rows, {}, [](const Row& row) {
    return std::tuple(Cell(row.usage->workload.str()), row.usage->uid, row.share ? row.share->gpu.profile : Symbol(),
                      row.share ? name_of(row.share->gpu.product) : Symbol(), row.when);
  });
  std::vector<Row> joined;
  for (Row& row : rows) {
    const auto facts = [](const Row& r) {
      return std::tie(r.usage->workload, r.usage->nodes, r.usage->request, r.units.count, r.evidence, r.note);
    };
    if (joined.empty() || joined.back().when.end != row.when.start || facts(joined.back()) != facts(row)) {
      joined.push_back(std::move(row));
      continue;
    }
    joined.back().when.end = row.when.end;
    joined.back().outage += row.outage;
    joined.back().hours += row.hours;
  }
  rows = std::move(joined);
}

std::vector<Field<Row>> fields() {
  static constexpr std::array drivers{"gpu", "cpu", "memory"};
  return {
      {shown(cluster, Shown::wide), [](const Row& r) -> Cell { return r.line->cluster; }},
      {shown(project, Shown::optional), [](const Row& r) -> Cell { return r.line->project; }},
      {workload, [](const Row& r) -> Cell { return r.usage != nullptr ? r.usage->workload.str() : ""; }},
      {shown(node, Shown::optional),
       [](const Row& r) -> Cell { return r.usage != nullptr ? r.usage->nodes : Symbol(); }},
      {{"start", Kind::time, "Clipped to the period"}, [](const Row& r) { return r.of_interval(r.when.start); }},
      {{"end", Kind::time, "The first instant not held", Shown::optional},
       [](const Row& r) { return r.of_interval(r.when.end); }},
      {{"product", Kind::text, product.help, Shown::optional},
       [](const Row& r) -> Cell { return r.share ? name_of(r.share->gpu.product) : Symbol(); }},
      {product_source, [](const Row& r) -> Cell { return r.share ? to_string(r.share->gpu.source) : ""; }},
      {{"units", Kind::number, "Service units of the rate, not the scheduler's units of 'holders'", Shown::optional},
       [](const Row& r) { return r.of_interval(r.units.count); }},
      {summed("hours", "Units times the time less outages; they add up to the line's"),
       [](const Row& r) -> Cell { return r.hours; }},
      {{"item", Kind::text, "The invoice line", Shown::optional}, [](const Row& r) -> Cell { return r.line->item; }},
      {{"rate", Kind::exact, "The line's rate", Shown::optional},
       [](const Row& r) { return r.line->rate ? Cell(r.line->rate->per_hour) : Cell(); }},
      {{"units_from", Kind::text, "What set the units: gpu, cpu or memory", Shown::optional},
       [](const Row& r) { return r.of_interval(drivers.at(static_cast<std::size_t>(r.units.driver))); }},
      {{"outage_hours", Kind::number, "Time taken off for outages", Shown::optional},
       [](const Row& r) { return r.of_interval(to_hours(r.outage)); }},
      {{"note", Kind::text, "What a row without a workload is for", Shown::optional},
       [](const Row& r) -> Cell { return r.note; }},
      {{"gpus", Kind::number, "Cards held", Shown::wide},
       [](const Row& r) { return r.share ? Cell(r.share->cards()) : r.of_interval(Fraction()); }},
      {shown(profile, Shown::wide), [](const Row& r) -> Cell { return r.share ? r.share->gpu.profile : Symbol(); }},
      {{"cpus_requested", Kind::number, "By the whole workload", Shown::wide},
       [](const Row& r) { return r.usage != nullptr ? Cell(r.usage->request->cpus) : Cell(); }},
      {{"memory_requested_mib", Kind::number, "Of the hosts, by the whole workload", Shown::wide},
       [](const Row& r) { return r.usage != nullptr ? Cell(r.usage->request->memory / mebibyte) : Cell(); }},
      {shown(user, Shown::wide), [](const Row& r) -> Cell { return r.usage != nullptr ? r.usage->user : Symbol(); }},
      {{"split", Kind::text, "The value of the --split-by label", Shown::wide},
       [](const Row& r) -> Cell { return r.line->split; }},
      {{"evidence", Kind::text, "What named the product", Shown::wide},
       [](const Row& r) -> Cell { return r.evidence; }},
      {{"adjusts", Kind::text, "The closed month that the line corrects", Shown::optional},
       [](const Row& r) -> Cell { return r.line->adjusts; }},
      {platform, [](const Row& r) -> Cell { return to_string(r.line->platform); }},
      {summed("cost", "Hours times rate, before the line is rounded to the cent", Shown::wide),
       [](const Row& r) { return r.line->rate ? Cell(r.hours * r.line->rate->per_hour) : Cell(); }},
      {{"currency", Kind::text, "From the configuration", Shown::wide},
       [](const Row& r) -> Cell { return r.line->currency; }}};
}

/// Hours that are given or taken back have no intervals of their own.
bool bills_intervals(const InvoiceLine& line) {
  return line.kind == LineKind::usage || (line.kind == LineKind::adjustment && line.hours > 0);
}

using Intervals = std::map<LineKey, std::vector<Row>>;

Intervals intervals_of(const std::vector<InvoiceLine>& lines, const PricingBasis& basis,
                       const std::map<Symbol, Symbol>& renamed, Filter& filter) {
  Intervals intervals;
  for (const InvoiceLine& line : lines) {
    if (line.used == basis.period && bills_intervals(line)) intervals[key_of(line).after(renamed)];
  }
  for (const Cluster& each : basis.clusters) {
    each_charge(each, basis.period, basis.terms, filter, [&](const Charge& charge) {
      const auto found = intervals.find(key_of(each.name, charge).after(renamed));
      if (found == intervals.end()) return;
      Row& row = found->second.emplace_back(Row{.usage = charge.usage,
                                                .when = charge.when,
                                                .outage = charge.outage,
                                                .units = charge.units,
                                                .hours = to_hours(charge.units.count * charge.billed())});
      if (charge.share != nullptr) row.share = *charge.share;
      if (charge.share != nullptr) row.evidence = evidence_for(charge, each, basis.terms);
    });
  }
  for (auto& [key, rows] : intervals) join_neighbours(rows);
  return intervals;
}

Table table_of(const std::vector<Row>& rows, bool one_line) {
  const auto has_note = [](const Row& row) { return !row.note.empty(); };
  const auto of_another_project = [&](const Row& row) { return row.line->project != rows.front().line->project; };
  std::vector<Field<Row>> all = fields();
  for (Field<Row>& field : all) {
    Column& column = field.column;
    // The hours of different items do not add up to anything.
    if (column.name == "hours") column.total = one_line;
    if (column.name == "item" && !one_line) column.shown = Shown::always;
    // However narrow the terminal, a row says what it is for.
    if ((column.name == "note" && std::ranges::any_of(rows, has_note)) ||
        (column.name == "project" && std::ranges::any_of(rows, of_another_project)))
      column.shown = Shown::always;
  }
  return tabulate(all, rows);
}

}  // namespace

Table explain_table(const std::vector<InvoiceLine>& lines, std::span<const PricingBasis> bases,
                    const std::map<Symbol, Symbol>& renamed, Filter& filter) {
  std::vector<Intervals> intervals;
  intervals.reserve(bases.size());
  for (const PricingBasis& basis : bases) intervals.push_back(intervals_of(lines, basis, renamed, filter));
  std::vector<Row> rows;
  for (const InvoiceLine& line : lines) {
    const std::size_t first = rows.size();
    for (std::size_t index = 0; index < bases.size() && rows.size() == first; ++index) {
      if (line.used == bases[index].period && bills_intervals(line))
        std::ranges::copy(intervals[index].at(key_of(line).after(renamed)), std::back_inserter(rows));
    }
    Fraction exact;
    Fraction printed;
    for (Row& row : std::span(rows).subspan(first)) {
      row.line = &line;
      exact += row.hours;
      printed += row.hours = row.hours.rounded(6);
    }
    if (printed == line.hours) continue;
    std::string note = note_on_rest(line, rows.size() > first, exact, bases.front().terms.rounding);
    rows.push_back({.line = &line, .hours = line.hours - printed, .note = std::move(note)});
  }
  return table_of(rows, lines.size() == 1);
}

}  // namespace gpuacct
