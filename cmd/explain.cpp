#include "gpuacct/reports/explain.h"

#include <algorithm>

#include "app/history.h"
#include "app/invoices.h"
#include "app/options.h"
#include "gpuacct/base/text.h"

namespace gpuacct::cmd {
namespace {

/// By name or by uid. What a line's intervals leave over is no workload's.
void keep_workloads(const std::vector<std::string>& names, std::vector<TracedHours>& rows, Notes& notes) {
  const auto is_named = [](const TracedHours& row, const std::string& name) {
    if (row.line->kind == LineKind::refund) return row.line->subject.str() == name;
    return row.usage != nullptr && (row.usage->workload.view() == name || row.usage->uid.str() == name);
  };
  std::erase_if(rows, [&](const TracedHours& row) {
    return std::ranges::none_of(names, [&](const std::string& name) { return is_named(row, name); });
  });
  for (const std::string& name : names) {
    if (std::ranges::none_of(rows, [&](const TracedHours& row) { return is_named(row, name); }))
      notes.warn({"filter-matches-nothing", "--workload"}, "--workload {} matches nothing that this invoice bills",
                 name);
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
  std::vector<TracedHours> rows =
      trace_lines(invoice.lines, invoice.basis, invoice.revisions, invoice.renamed, context.filter);
  if (context.args.has("workload")) keep_workloads(context.args.all("workload"), rows, context.notes);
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
