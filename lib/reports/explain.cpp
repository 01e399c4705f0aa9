#include "gpuacct/reports/explain.h"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "columns.h"
#include "gpuacct/base/hostlist.h"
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
std::string note_on_rest(const InvoiceLine& line, const Fraction& exact_hours, Rounding rounding) {
  if (!line.adjusts.empty()) return fmt::format("{}; 'explain --month {}' has the intervals", line.note, line.adjusts);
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
    return std::tuple(Cell(row.usage->workload), row.usage->uid, row.share ? row.share->gpu.profile : Symbol(),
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
      {workload, [](const Row& r) -> Cell { return r.usage != nullptr ? r.usage->workload : ""; }},
      {shown(node, Shown::optional),
       [](const Row& r) -> Cell { return r.usage != nullptr ? r.usage->nodes : Symbol(); }},
      {{"start", Kind::time, "Clipped to the period"}, [](const Row& r) { return r.of_interval(r.when.start); }},
      {{"end", Kind::time, "The first instant not held"}, [](const Row& r) { return r.of_interval(r.when.end); }},
      {{"product", Kind::text, product.help, Shown::optional},
       [](const Row& r) -> Cell { return r.share ? name_of(r.share->gpu.product) : Symbol(); }},
      {product_source, [](const Row& r) -> Cell { return r.share ? to_string(r.share->gpu.source) : ""; }},
      {{"units", Kind::number, "Of the rate, for each hour"},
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
      {{"note", Kind::text, "What a row without a workload is for"}, [](const Row& r) -> Cell { return r.note; }},
      {{"gpus", Kind::number, "Cards held", Shown::wide},
       [](const Row& r) { return r.share ? Cell(r.share->cards()) : r.of_interval(Fraction()); }},
      {shown(profile, Shown::wide), [](const Row& r) -> Cell { return r.share ? r.share->gpu.profile : Symbol(); }},
      {{"cpus", Kind::number, "Requested", Shown::wide},
       [](const Row& r) { return r.usage != nullptr ? Cell(r.usage->request->cpus) : Cell(); }},
      {{"memory_gib", Kind::number, "Requested", Shown::wide},
       [](const Row& r) {
         return r.usage != nullptr ? Cell(r.usage->request->memory / (1024 * 1024 * 1024)) : Cell();
       }},
      {shown(user, Shown::wide), [](const Row& r) -> Cell { return r.usage != nullptr ? r.usage->user : Symbol(); }},
      {{"split", Kind::text, "The value of the --split-by label", Shown::wide},
       [](const Row& r) -> Cell { return r.line->split; }},
      {{"evidence", Kind::text, "What named the product", Shown::wide},
       [](const Row& r) -> Cell { return r.evidence; }}};
}

}  // namespace

Table explain_table(const std::vector<InvoiceLine>& lines, std::span<const Cluster> clusters, const Terms& terms,
                    Filter& filter) {
  std::map<std::tuple<Symbol, Symbol, Symbol, Symbol, std::optional<Price>>, std::vector<Row>> intervals;
  for (const InvoiceLine& line : lines) {
    if (line.kind == LineKind::usage) intervals[{line.cluster, line.project, line.split, line.item, line.rate}];
  }
  for (const Cluster& each : lines.empty() ? std::span<const Cluster>() : clusters) {
    each_charge(each, lines.front().period, terms, filter, [&](const Charge& charge) {
      const Rate* const rate = charge.quote.rate;
      const auto found = intervals.find({each.name, charge.usage->project, charge.split, item_of(charge),
                                         rate != nullptr ? std::optional(rate->price) : std::nullopt});
      if (found == intervals.end()) return;
      Row& row = found->second.emplace_back(Row{.usage = charge.usage,
                                                .when = charge.when,
                                                .outage = charge.outage,
                                                .units = charge.units,
                                                .hours = to_hours(charge.units.count * charge.billed())});
      if (charge.share != nullptr) row.share = *charge.share;
      if (charge.share != nullptr) row.evidence = evidence_for(charge, each, terms);
    });
  }
  std::vector<Row> rows;
  for (const InvoiceLine& line : lines) {
    std::vector<Row> own;
    if (line.kind == LineKind::usage)
      own = std::move(intervals[{line.cluster, line.project, line.split, line.item, line.rate}]);
    join_neighbours(own);
    Fraction exact;
    Fraction printed;
    for (Row& row : own) {
      row.line = &line;
      exact += row.hours;
      printed += row.hours = row.hours.rounded(6);
      rows.push_back(std::move(row));
    }
    if (printed != line.hours)
      rows.push_back({.line = &line, .hours = line.hours - printed, .note = note_on_rest(line, exact, terms.rounding)});
  }
  std::vector<Field<Row>> all = fields();
  // The hours of different items do not add up to anything.
  for (Field<Row>& field : all) field.column.total = field.column.total && lines.size() == 1;
  return tabulate(all, rows);
}

}  // namespace gpuacct
