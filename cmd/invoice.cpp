#include "gpuacct/reports/invoice.h"

#include "app/history.h"
#include "app/options.h"

namespace gpuacct::cmd {
namespace {

std::string in_layout(const Context& context, const std::vector<InvoiceLine>& lines) {
  if (context.args.text("layout") != "nerc") return context.format(invoice_table(lines), context.style());
  Style style = context.style(Format::csv);
  style.csv_quote = nerc_quote;
  return context.format(nerc_invoice_table(lines, context.terms().zone, context.now), style);
}

ExitCode run(Context& context) {
  const Interval period = period_of(context);
  const std::vector<Cluster> clusters = read_history(context, period, Notes::Level::incomplete);
  context.write(in_layout(context, make_invoice(clusters, period, context.terms(), context.filter, context.notes)));
  return ExitCode::done;
}

}  // namespace

Command invoice() {
  return {
      .name = "invoice",
      .summary = "What each project owes",
      .description =
          "A line for each cluster, project, item and rate. Time held is billed, less the outages, and every cost is "
          "the "
          "printed hours times the printed rate. Usage without a rate gets a line without a cost; that, or a gap in "
          "the "
          "period, makes the exit status 3.",
      .examples = {"gpuacct invoice --month 2025-10 -o csv --output-file invoice.csv metrics/ sacct.txt",
                   "gpuacct invoice --month last --layout nerc --hosts-file gpu_node_map.json --rates-file rates.yaml "
                   "metrics/"},
      .groups = with_common_options(
          {{"Options",
            {{"layout", "NAME", "Whose columns to write; all but our own are CSV by default", {"gpuacct", "nerc"}}}},
           period_options()}),
      .columns = [] { return invoice_table({}); },
      .run = run};
}

}  // namespace gpuacct::cmd
