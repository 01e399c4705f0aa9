#include "gpuacct/reports/explain.h"

#include <algorithm>
#include <set>

#include "app/history.h"
#include "app/inputs.h"
#include "app/invoices.h"
#include "app/options.h"
#include "gpuacct/base/text.h"

namespace gpuacct::cmd {
namespace {

/// By name or by uid. What a line's intervals leave over is no workload's.
bool is_of_workload(const TracedHours& row, const std::string& name) {
  if (row.line->kind == LineKind::refund) return row.line->subject.str() == name;
  return row.usage != nullptr && (row.usage->workload.view() == name || row.usage->uid.str() == name);
}

void trace_workloads(Context& context, const Invoice& invoice, const TraceVisit& visit) {
  const std::vector<std::string> names = context.args.all("workload");
  std::set<std::string_view> found;
  trace_lines(invoice.lines, invoice.basis, invoice.revisions, invoice.renamed, context.filter,
              [&](const TracedHours& row) {
                bool is_wanted = names.empty();
                for (const std::string& name : names) {
                  if (!is_of_workload(row, name)) continue;
                  is_wanted = true;
                  found.insert(name);
                }
                if (is_wanted) visit(row);
              });
  for (const std::string& name : names) {
    if (!found.contains(name))
      context.notes.warn({"filter-matches-nothing", "--workload"},
                         "--workload {} matches nothing that this invoice bills", name);
  }
}

ExitCode run_explain(Context& context) {
  Invoice invoice = invoice_for(context, period_of(context), Purpose::explain);
  filter_by_payer(context, invoice.lines);
  if (const auto item = context.args.text("item")) {
    std::vector<std::string> items;
    for (const InvoiceLine& line : invoice.lines) {
      if (std::ranges::count(items, line.item.str()) == 0) items.push_back(line.item.str());
    }
    std::erase_if(invoice.lines, [&](const InvoiceLine& line) { return line.item.str() != *item; });
    if (invoice.lines.empty() && !items.empty())
      context.notes.warn({"filter-matches-nothing", "--item"}, "--item {} matches no line; {}", *item,
                         suggest(*item, items));
  }
  if (context.can_stream()) {
    context.stream(explain_listing([&](const TraceVisit& visit) { trace_workloads(context, invoice, visit); },
                                   read_options(context).threads));
    return ExitCode::done;
  }
  std::vector<TracedHours> rows;
  trace_workloads(context, invoice, [&](const TracedHours& row) { rows.push_back(row); });
  const auto is_of_first_line = [&](const TracedHours& row) { return row.line == rows.front().line; };
  context.print(explain_table(rows, !rows.empty() && std::ranges::all_of(rows, is_of_first_line)));
  return ExitCode::done;
}

}  // namespace

Command explain() {
  return {.name = "explain",
          .summary = "The jobs, pods and VMs behind each invoice line",
          .description =
              "A row for each stretch of time that an invoice line bills. It shows how the GPU product was identified, "
              "what decided the number of units, and how much outage time was taken off. A last row has the rounding, "
              "so the hours add up to exactly the line's. A closed month is explained with the tables that it was "
              "closed with. For an adjustment, the rows are what changed in the month that it corrects.",
          .examples = {"gpuacct explain --month last --project vision-lab",
                       "gpuacct explain --month 2025-10 --project vision-lab --item GPUA100SXM4 -o wide metrics/"},
          .groups = with_invoice_options(
              {{"Options",
                {{"item", "NAME", "Only the lines of this item"},
                 {"workload", "NAME", "Only these pods, jobs or virtual machines", {}, Option::Takes::list},
                 split_option()}},
               period_options()},
              output_options()),
          .columns = [] { return explain_table({}, false); },
          .run = run_explain};
}

}  // namespace gpuacct::cmd
