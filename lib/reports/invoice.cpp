#include "gpuacct/reports/invoice.h"

#include "columns.h"
#include "grouping.h"
#include "layouts.h"

namespace gpuacct {
namespace {

using namespace columns;
using Line = InvoiceLine;

Cell rate_of(const Line& line) { return line.rate ? Cell(line.rate->per_hour) : Cell(); }
Cell cost_of(const Line& line) { return line.cost ? Cell(line.cost->amount()) : Cell(); }

Table nerc_invoice_table(const std::vector<InvoiceLine>& lines, const TimeZone& zone, Instant generated) {
  Table table{.columns = {{"Invoice Month"},
                          {"Report Start Time"},
                          {"Report End Time"},
                          {"Project - Allocation"},
                          {"Project - Allocation ID"},
                          {"Manager (PI)"},
                          {"Cluster Name"},
                          {"Invoice Email"},
                          {"Invoice Address"},
                          {"Institution"},
                          {"Institution - Specific Code"},
                          {"SU Hours (GBhr or SUhr)", Kind::exact},
                          {"SU Type"},
                          {"Rate", Kind::exact},
                          summed("Cost", "", Shown::always, Kind::money),
                          {"Generated At"}}};
  const auto time = [](Instant at) { return TimeZone().format(at, "%Y-%m-%dT%H:%M:%S+00:00"); };
  for (const Line& line : lines) {
    // As NERC's scripts name the classes of a shared namespace. Its columns have no place for a note.
    const std::string name = line.project.str() + (line.split.empty() ? "" : ":" + line.split.str());
    const std::string mark = line.adjusts.empty() ? "" : fmt::format(" (adjustment to {})", line.adjusts);
    table.rows.push_back({zone.format(line.period.start, "%Y-%m"), time(line.period.start), time(line.period.end), name,
                          line.payer.project_id.empty() || !line.split.empty() ? name : line.payer.project_id.str(),
                          line.payer.pi, line.cluster, Cell(), Cell(), line.payer.institution, line.payer.cost_code,
                          line.hours, title(line.platform) + " " + line.item.str() + mark, rate_of(line), cost_of(line),
                          time(generated)});
  }
  return table;
}

std::vector<Field<Line>> line_fields() {
  return {
      {{"period_start", Kind::time, "The first instant billed", Shown::wide},
       [](const Line& l) -> Cell { return l.period.start; }},
      {{"period_end", Kind::time, "The first instant not billed", Shown::wide},
       [](const Line& l) -> Cell { return l.period.end; }},
      {cluster, [](const Line& l) -> Cell { return l.cluster; }},
      {platform, [](const Line& l) -> Cell { return to_string(l.platform); }},
      {project, [](const Line& l) -> Cell { return l.project; }},
      {{"pi", Kind::text, "Who answers for the project", Shown::optional},
       [](const Line& l) -> Cell { return l.payer.pi; }},
      {{"item", Kind::text, "The rate's name"}, [](const Line& l) -> Cell { return l.item; }},
      {{"product", Kind::text, "What the line's GPUs have in common", Shown::wide},
       [](const Line& l) -> Cell { return name_of(l.product); }},
      {summed("gpu_hours", "Cards times billed time, unrounded", Shown::optional),
       [](const Line& l) -> Cell { return l.gpu_hours; }},
      {{"hours", Kind::exact, "The hours charged, in the rate's units"}, [](const Line& l) -> Cell { return l.hours; }},
      {{"rate", Kind::exact, "The price of one such hour; null if there is none", Shown::always, false, "?"}, rate_of},
      {summed("cost", "Hours times rate, rounded half up to the cent", Shown::always, Kind::money), cost_of},
      {{"currency", Kind::text, "From the configuration", Shown::optional},
       [](const Line& l) -> Cell { return l.currency; }},
      {{"note", Kind::text, "What a payer should know about the line", Shown::optional},
       [](const Line& l) -> Cell { return l.note; }},
      {{"charge", Kind::text, "usage, discount, not-billable or adjustment", Shown::wide},
       [](const Line& l) -> Cell { return charge_of(l); }},
      {{"institution", Kind::text, "From the projects table", Shown::wide},
       [](const Line& l) -> Cell { return l.payer.institution; }},
      {{"cost_code", Kind::text, "From the projects table", Shown::wide},
       [](const Line& l) -> Cell { return l.payer.cost_code; }},
      {{"split", Kind::text, "The value of the --split-by label", Shown::optional},
       [](const Line& l) -> Cell { return l.split; }},
      {{"adjusts", Kind::text, "The closed month that the line corrects", Shown::wide},
       [](const Line& l) -> Cell { return l.adjusts; }}};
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

Table invoice_table(const std::vector<InvoiceLine>& lines) { return tabulate(line_fields(), lines); }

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
  if (layout == Layout::nerc) return nerc_invoice_table(lines, terms.zone, generated);
  return focus_invoice_table(lines, terms, layout);
}

Style style_for(Layout layout, Style style) {
  if (layout == Layout::nerc) {
    style.csv_quote = '|';
    style.csv_line_end = "\r\n";
  }
  return style;
}

}  // namespace gpuacct
