#include "gpuacct/reports/explain.h"

#include <algorithm>
#include <array>

#include "columns.h"
#include "gpuacct/base/parallel.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/workers.h"
#include "layouts.h"

namespace gpuacct {
namespace {

using namespace columns;

using Hours = TracedHours;

Cell of_interval(const Hours& row, const Cell& value) { return row.usage != nullptr ? value : Cell(); }

std::vector<Field<Hours>> fields() {
  static constexpr std::array drivers{"gpu", "cpu", "memory", "billing"};
  return {
      {shown(cluster, Shown::wide), [](const Hours& r) -> Cell { return r.line->cluster; }},
      {shown(project, Shown::optional), [](const Hours& r) -> Cell { return r.line->project; }},
      {workload, [](const Hours& r) -> Cell { return r.usage != nullptr ? r.usage->workload.str() : ""; }},
      {shown(node, Shown::optional),
       [](const Hours& r) -> Cell { return r.usage != nullptr ? r.usage->nodes : Symbol(); }},
      {{"start", Kind::time, "Clipped to the period"}, [](const Hours& r) { return of_interval(r, r.when.start); }},
      {{"end", Kind::time, "The first instant not held", Shown::optional},
       [](const Hours& r) { return of_interval(r, r.when.end); }},
      {{"product", Kind::text, product.help, Shown::optional},
       [](const Hours& r) -> Cell { return r.share ? name_of(r.share->gpu.product) : Symbol(); }},
      {product_source, [](const Hours& r) -> Cell { return r.share ? to_string(r.share->gpu.source) : ""; }},
      {{"units", Kind::number, "Service units of the rate, not the scheduler's units of 'holders'", Shown::optional},
       [](const Hours& r) { return of_interval(r, r.units.count); }},
      {summed("hours", "Units times the time less outages, times the payer's share; they add up to the line's"),
       [](const Hours& r) { return r.line->has_hours() ? Cell(r.hours) : Cell(); }},
      {{"item", Kind::text, "The invoice line", Shown::optional}, [](const Hours& r) -> Cell { return r.line->item; }},
      {{"rate", Kind::exact, "The line's rate", Shown::optional},
       [](const Hours& r) { return r.line->rate ? Cell(r.line->rate->per_hour) : Cell(); }},
      {{"units_from", Kind::text, "What set the units: gpu, cpu, memory or billing", Shown::optional},
       [](const Hours& r) { return of_interval(r, drivers.at(static_cast<std::size_t>(r.units.driver))); }},
      {{"outage_hours", Kind::number, "Time taken off for outages", Shown::optional},
       [](const Hours& r) { return of_interval(r, to_hours(r.outage)); }},
      {{"note", Kind::text, "What a row without a workload is for", Shown::optional},
       [](const Hours& r) -> Cell { return r.note; }},
      {{"gpus", Kind::number, "Cards held", Shown::wide},
       [](const Hours& r) { return r.share ? Cell(r.share->cards()) : of_interval(r, Fraction()); }},
      {shown(profile, Shown::wide), [](const Hours& r) -> Cell { return r.share ? r.share->gpu.profile : Symbol(); }},
      {{"cpus_requested", Kind::number, "CPUs requested by the whole workload", Shown::wide},
       [](const Hours& r) { return r.usage != nullptr ? Cell(r.usage->request->cpus) : Cell(); }},
      {{"memory_requested_mib", Kind::number, "Host memory requested by the whole workload", Shown::wide},
       [](const Hours& r) { return r.usage != nullptr ? Cell(r.usage->request->memory / mebibyte) : Cell(); }},
      {shown(user, Shown::wide), [](const Hours& r) -> Cell { return r.usage != nullptr ? r.usage->user : Symbol(); }},
      {{"split", Kind::text, "The value of the --split-by label", Shown::wide},
       [](const Hours& r) -> Cell { return r.line->split; }},
      {{"evidence", Kind::text, "What named the product", Shown::wide},
       [](const Hours& r) -> Cell { return r.evidence; }},
      {{"adjusts", Kind::text, "The earlier month that the line corrects", Shown::optional},
       [](const Hours& r) -> Cell { return r.line->adjusts; }},
      {platform, [](const Hours& r) { return platform_of(*r.line); }},
      {summed("cost", "Hours times rate, before the line is rounded to the cent", Shown::wide),
       [](const Hours& r) { return r.line->rate ? Cell(r.hours * r.line->rate->per_hour) : cost_of(*r.line); }},
      {{"currency", Kind::text, "From the configuration", Shown::wide},
       [](const Hours& r) -> Cell { return r.line->currency; }},
      {{"batch", Kind::number, "The ledger's batch that last reported it; null without a ledger", Shown::wide},
       [](const Hours& r) {
         return r.usage != nullptr && r.usage->batch != 0 ? Cell(std::int64_t{r.usage->batch}) : Cell();
       }},
      {{"pi", Kind::text, "Who pays the line", Shown::optional},
       [](const Hours& r) -> Cell { return r.line->payer.pi; }},
      {{"institution", Kind::text, "Likewise", Shown::optional},
       [](const Hours& r) -> Cell { return r.line->payer.institution; }},
      {{"cost_code", Kind::text, "Likewise", Shown::optional},
       [](const Hours& r) -> Cell { return r.line->payer.cost_code; }},
      {share_percent, [](const Hours& r) { return share_percent_of(*r.line); }}};
}

}  // namespace

Table explain_table(const std::vector<TracedHours>& rows, bool one_line) {
  const auto has_note = [](const Hours& row) { return !row.note.empty(); };
  const auto of_another_project = [&](const Hours& row) { return row.line->project != rows.front().line->project; };
  const bool has_amounts = std::ranges::any_of(rows, [](const Hours& row) { return !row.line->has_hours(); });
  std::vector<Field<Hours>> all = fields();
  for (Field<Hours>& field : all) {
    Column& column = field.column;
    // The hours of different items do not add up to anything.
    if (column.name == "hours") column.total = one_line;
    if (has_amounts) {
      if (column.name == "hours") column.unknown = "-";
      if (column.name == "cost") column.shown = Shown::always;
    }
    if (column.name == "item" && !one_line) column.shown = Shown::always;
    // However narrow the terminal, a row says what it is for.
    if ((column.name == "note" && std::ranges::any_of(rows, has_note)) ||
        (column.name == "project" && std::ranges::any_of(rows, of_another_project)))
      column.shown = Shown::always;
  }
  return tabulate(all, rows);
}

Listing explain_listing(std::function<void(const TraceVisit&)> trace, unsigned threads) {
  Listing listing{tabulate(fields(), {}).columns};
  listing.each_row = [trace = std::move(trace), all = fields(), threads](const Listing::Visit& visit) {
    // Writing a row takes as long as tracing it, so another thread writes one batch while the next is traced.
    constexpr std::size_t batch_size = 2048;
    std::vector<Hours> traced;
    std::vector<Hours> being_written;
    const auto write = [&] {
      for (const Hours& row : being_written) __builtin_prefetch(row.usage);  // Another core read these last.
      std::vector<Cell> cells;
      for (const Hours& row : being_written) {
        cells.clear();
        for (const Field<Hours>& field : all) cells.push_back(field.cell(row));
        visit(cells);
      }
    };
    Workers<void> writer(thread_count(threads) > 1 ? 1 : 0);
    std::future<void> written;
    const auto hand_over = [&] {
      if (written.valid()) written.get();
      std::swap(traced, being_written);
      traced.clear();
      written = writer.add(std::packaged_task<void()>(write));
    };
    trace([&](const Hours& row) {
      traced.push_back(row);
      if (traced.size() == batch_size) hand_over();
    });
    hand_over();
    written.get();
  };
  return listing;
}

}  // namespace gpuacct
