#include "gpuacct/reports/invoice.h"

#include <algorithm>

#include "columns.h"
#include "grouping.h"
#include "layouts.h"

namespace gpuacct {
namespace {

using namespace columns;
using Line = InvoiceLine;

std::vector<Field<Line>> line_fields() {
  return {
      {{"period_start", Kind::time, "The first instant billed", Shown::wide},
       [](const Line& l) -> Cell { return l.period.start; }},
      {{"period_end", Kind::time, "The first instant not billed", Shown::wide},
       [](const Line& l) -> Cell { return l.period.end; }},
      {cluster, [](const Line& l) -> Cell { return l.cluster; }},
      {platform, platform_of},
      {project, [](const Line& l) -> Cell { return l.project; }},
      {{"pi", Kind::text, "The project's principal investigator, from the projects table", Shown::optional},
       [](const Line& l) -> Cell { return l.payer.pi; }},
      {{"item", Kind::text, "The rate's name"}, [](const Line& l) -> Cell { return l.item; }},
      {{"product", Kind::text, "What the line's GPUs have in common", Shown::wide},
       [](const Line& l) -> Cell { return name_of(l.product); }},
      {summed("gpu_hours", "Cards times billed time, unrounded", Shown::optional),
       [](const Line& l) -> Cell { return l.gpu_hours; }},
      {{"hours", Kind::exact, "The hours charged, in the rate's units; null for a fee, refund or credit"},
       [](const Line& l) { return l.has_hours() ? Cell(l.hours) : Cell(); }},
      {{"rate", Kind::exact, "The price of one such hour; null if there is none", Shown::always, false, "?"}, rate_of},
      {summed("cost", "Hours times rate, rounded half up to the cent; or an amount", Shown::always, Kind::money),
       cost_of},
      {{"currency", Kind::text, "From the configuration", Shown::optional},
       [](const Line& l) -> Cell { return l.currency; }},
      {{"note", Kind::text, "What a payer should know about the line", Shown::optional},
       [](const Line& l) -> Cell { return l.note; }},
      {{"charge", Kind::text, "usage, discount, not-billable, adjustment, fee, refund or credit", Shown::wide},
       [](const Line& l) -> Cell { return charge_of(l); }},
      {{"institution", Kind::text, "From the projects table", Shown::wide},
       [](const Line& l) -> Cell { return l.payer.institution; }},
      {{"cost_code", Kind::text, "From the projects table", Shown::wide},
       [](const Line& l) -> Cell { return l.payer.cost_code; }},
      {{"split", Kind::text, "The value of the --split-by label, or the user", Shown::optional},
       [](const Line& l) -> Cell { return l.split; }},
      {{"adjusts", Kind::text, "The earlier month that the line corrects", Shown::wide},
       [](const Line& l) -> Cell { return l.adjusts; }},
      {{"charge_start", Kind::time, "The start of the part of the period in which this rate and payer applied",
        Shown::wide},
       [](const Line& l) -> Cell { return l.charged.start; }},
      {{"charge_end", Kind::time, "The end of that part", Shown::wide},
       [](const Line& l) -> Cell { return l.charged.end; }},
      {share_percent, share_percent_of}};
}

struct Sum {
  std::optional<Fraction> cost = Fraction();
  std::optional<Fraction> gpu_hours = Fraction();

  void add(const Line& line) {
    add_known(cost, line.owed());
    add_known(gpu_hours, line.gpu_hours);
  }
};

}  // namespace

Table invoice_table(const std::vector<InvoiceLine>& lines) {
  Table table = tabulate(line_fields(), lines);
  const auto any = [&](auto test) { return std::ranges::any_of(lines, test); };
  const auto column = [&](std::string_view name) -> Column& { return table.columns[table.index_of(name)]; };
  // A table shows what tells its lines apart, and asks for no rate where none is missing.
  if (any([](const Line& l) { return l.share != 1; })) column("cost_code").shown = Shown::optional;
  if (any([](const Line& l) { return l.kind == LineKind::subsidy; })) column("institution").shown = Shown::optional;
  if (any([&](const Line& l) { return l.period != lines.front().period; }))
    column("period_start").shown = Shown::always;
  if (!any([](const Line& l) { return l.has_hours() && !l.rate; })) column("rate").unknown = "-";
  return table;
}

const std::vector<std::string>& invoice_groups() {
  static const std::vector<std::string> groups{"project", "pi",     "institution", "cost_code", "item",
                                               "split",   "charge", "cluster",     "platform"};
  return groups;
}

Table invoice_totals(const std::vector<InvoiceLine>& lines, const std::vector<std::string>& by) {
  std::vector<std::string> names = by;
  names.emplace_back("currency");
  const std::vector<Field<Line>> keys = By(names).keys(line_fields());
  return tabulate<Sum>(
      keys,
      {{summed("gpu_hours", "Cards times billed time, unrounded"), [](const Sum& s) -> Cell { return s.gpu_hours; }},
       {summed("cost", "With --by: the sum of the lines' costs; null if a billable one has none", Shown::always,
               Kind::money),
        [](const Sum& s) -> Cell { return s.cost; }}},
      group_by<Sum>(keys, lines));
}

Table invoice_table(const std::vector<InvoiceLine>& lines, Layout layout, const Terms& terms, Instant generated) {
  if (layout == Layout::gpuacct) return invoice_table(lines);
  if (layout == Layout::nerc) return nerc_invoice_table(net_lines(lines), terms.zone, generated);
  if (layout == Layout::journal) return journal_table(lines, terms.zone);
  return focus_invoice_table(lines, terms, layout);
}

Table invoice_table_as_sent(const std::vector<InvoiceLine>& lines, Layout layout, const Terms& terms,
                            Instant generated) {
  if (layout == Layout::nerc) return nerc_invoice_table(lines, terms.zone, generated);
  Table table = invoice_table(lines, layout, terms, generated);
  if (layout != Layout::gpuacct) return table;
  const std::size_t count = table.index_of("charge_start");
  table.columns.resize(count);
  for (std::vector<Cell>& row : table.rows) row.resize(count);
  return table;
}

Style style_for(Layout layout, Style style) {
  if (layout == Layout::nerc) {
    style.csv_quote = '|';
    style.csv_line_end = "\r\n";
  }
  return style;
}

}  // namespace gpuacct
