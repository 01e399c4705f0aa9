#include "gpuacct/views/glance.h"

#include <algorithm>

#include "gpuacct/base/error.h"

namespace gpuacct {
namespace {

std::int64_t whole(const std::optional<Fraction>& number) { return number.value_or(0).to_integer(); }

void add_cards(const Counts& counts, std::vector<Tiles>& tiles) {
  const std::int64_t held = whole(counts.allocated);
  const std::int64_t free = whole(counts.free_whole);
  const std::int64_t unavailable = whole(counts.unavailable);
  const std::int64_t rest = counts.gpus ? whole(counts.gpus->ceil()) - held - free - unavailable : 1;
  // An idle card that is handed out only in shares is not free as a whole, and yet nothing of it is held.
  const std::int64_t idle = std::max<std::int64_t>(0, std::min(rest, whole(counts.free) - free));
  tiles.insert(tiles.end(), {{Use::allocated, held},
                             {counts.free ? Use::part : Use::unknown, rest - idle},
                             {Use::free, free + idle},
                             {Use::unavailable, unavailable}});
}

void add_units(const Supply& supply, bool available, std::vector<Tiles>& tiles) {
  const Symbol slice = supply.gpu.cut.mig;
  const std::int64_t held = whole(supply.held.value_or(0).ceil());
  const std::int64_t open = available ? std::max<std::int64_t>(0, supply.pool.usable - held) : 0;
  tiles.insert(tiles.end(), {{Use::allocated, held, slice},
                             {supply.held ? Use::free : Use::unknown, open, slice},
                             {Use::unavailable, supply.pool.capacity.value_or(0) - held - open, slice}});
}

}  // namespace

Glance::Glance(std::vector<Cluster> read, std::vector<SourceHealth> health, const Terms& terms,
               const CheckOptions& options, Filter filter, Notes from_reading)
    : at(options.now),
      zone(terms.zone),
      clusters(std::move(read)),
      sources(std::move(health)),
      notes(std::move(from_reading)) {
  std::erase_if(clusters, [&](const Cluster& cluster) { return !filter.keeps_cluster(cluster.name); });
  std::ranges::stable_sort(clusters, {}, &Cluster::name);
  stocks = take_inventory(clusters, terms.hosts, at, filter, notes);
  Notes of_holders;  // Nodes alone are enough for a view, so the lack of holders does not make it incomplete.
  holders = list_holders(clusters, terms, at, filter, of_holders);
  findings = run_checks(clusters, terms, options, filter, of_holders);
  for (const Notes::Entry& entry : of_holders.entries()) {
    if (std::ranges::count(notes.entries(), entry.text, &Notes::Entry::text) == 0) notes.note("{}", entry.text);
  }
  if (all_up()) filter.report(notes);
}

const SourceHealth& Glance::source_of(Symbol cluster) const {
  for (const SourceHealth& source : sources) {
    if (std::ranges::count(source.clusters, cluster) > 0) return source;
  }
  fail("no source gave the cluster {}", cluster.str());
}

bool Glance::all_up() const { return std::ranges::all_of(sources, &SourceHealth::is_up); }

Table sources_table(const std::vector<SourceHealth>& sources) {
  using Kind = Column::Kind;
  return tabulate<SourceHealth>({{{"source", Kind::text}, [](const SourceHealth& s) -> Cell { return s.name; }},
                                 {{"up", Kind::flag}, [](const SourceHealth& s) -> Cell { return s.is_up(); }},
                                 {{"answered", Kind::time}, [](const SourceHealth& s) -> Cell { return s.answered; }},
                                 {{"fault", Kind::text}, [](const SourceHealth& s) -> Cell { return s.fault; }}},
                                sources);
}

std::optional<Fraction> NamedRow::number(std::string_view column) const {
  const auto* const value = cell(column).as<Fraction>();
  return value != nullptr ? std::optional(*value) : std::nullopt;
}

std::string NamedRow::text(std::string_view column) const {
  const Column& declared = table_->columns.at(table_->index_of(column));
  if (const auto* const words = cell(column).as<std::string>()) return *words;
  if (const auto* const at = cell(column).as<Instant>()) return rfc3339(*at);
  const auto value = number(column);
  return value ? value->decimal(2, declared.kind == Column::Kind::money ? 2 : 0) : std::string(declared.unknown);
}

Counts NamedRow::counts() const {
  return {number("gpus"), number("allocated"), number("free"), number("unavailable"), number("free_whole")};
}

std::vector<NamedRow> rows_of(const Table& table) {
  std::vector<NamedRow> rows;
  rows.reserve(table.rows.size());
  for (const std::vector<Cell>& cells : table.rows) rows.emplace_back(table, cells);
  return rows;
}

std::string figure(const std::optional<Fraction>& number) { return number ? number->decimal(2) : "?"; }

std::string product_name(const Stock& stock) { return stock.product ? stock.product->name.str() : "unknown"; }

std::vector<Tiles> tiles_of(const Stock& stock) {
  std::vector<Tiles> tiles;
  if (std::ranges::all_of(stock.supplies, [](const Supply& supply) { return supply.gpu.cut.mig.empty(); })) {
    add_cards(stock.counts, tiles);
  } else {
    for (const Supply& supply : stock.supplies) {
      if (!supply.gpu.overlay) add_units(supply, stock.node->available, tiles);
    }
  }
  std::erase_if(tiles, [](const Tiles& some) { return some.count <= 0; });
  return tiles;
}

std::vector<Tiles> bar_of(const Counts& counts, std::int64_t length) {
  if (counts.gpus.value_or(0).is_zero()) return {{Use::unknown, length}};
  std::vector<Tiles> parts;
  std::int64_t drawn = 0;
  Fraction rest = *counts.gpus;
  const auto add = [&](Use use, const Fraction& cards) {
    if (cards <= 0) return;
    parts.push_back({use, std::max<std::int64_t>(1, whole((cards * length / *counts.gpus).rounded(0)))});
    drawn += parts.back().count;
    rest -= cards;
  };
  add(Use::allocated, counts.allocated.value_or(0));
  add(Use::free, counts.free.value_or(0));
  add(Use::unavailable, counts.unavailable.value_or(0));
  add(Use::unknown, Fraction(rest));
  std::ranges::max_element(parts, {}, &Tiles::count)->count += length - drawn;
  return parts;
}

}  // namespace gpuacct
