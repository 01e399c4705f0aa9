#include "gpuacct/reports/explain.h"

#include <algorithm>

#include "app/history.h"
#include "app/invoices.h"
#include "app/options.h"
#include "gpuacct/base/text.h"

namespace gpuacct::cmd {
namespace {

ExitCode run(Context& context) {
  Invoice invoice = invoice_for(context, period_of(context), Purpose::explain);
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
  context.print(explain_table(invoice.lines, invoice.bases, context.terms().renamed, context.filter));
  return ExitCode::done;
}

Table no_rows() {
  Filter filter;
  return explain_table({}, {}, {}, filter);
}

}  // namespace

Command explain() {
  return {.name = "explain",
          .summary = "The intervals behind invoice lines",
          .description =
              "Every interval that a line bills, with what named its product, what set its units, and the outage time "
              "taken off. A last row has the rounding, so the hours add up to exactly the line's. A closed month is "
              "explained with its frozen tables, and an adjustment with the intervals of the month that it corrects.",
          .examples = {"gpuacct explain --month last --project vision-lab",
                       "gpuacct explain --month 2025-10 --project vision-lab --item GPUA100SXM4 -o wide metrics/"},
          .groups = with_common_options(
              {{"Options", {{"item", "NAME", "Only the lines of this item"}, split_option()}}, period_options()}),
          .columns = no_rows,
          .run = run};
}

}  // namespace gpuacct::cmd
