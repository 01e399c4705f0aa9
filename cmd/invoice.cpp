#include "gpuacct/reports/invoice.h"

#include "app/history.h"
#include "app/invoices.h"
#include "app/month_end.h"
#include "app/options.h"

namespace gpuacct::cmd {
namespace {

ExitCode run_invoice(Context& context) {
  const Arguments& args = context.args;
  if (args.has("book") && !args.has("adjust")) fail("--book needs --adjust");
  if (args.has("reason") && !args.has("close") && !args.has("book") && !args.has("reopen"))
    fail("--reason goes with --close, --book or --reopen");
  if (args.has("focus-version") && args.text("layout") != "focus") fail("--focus-version needs --layout focus");
  if (args.has("by") && args.has("layout")) fail("--by cannot go with --layout: totals have columns of their own");
  if (args.text("output") == "hledger" && args.text("layout") != "journal") fail("-o hledger needs --layout journal");
  if (args.has("billed")) {
    print_billed(context);
  } else if (args.has("close")) {
    close_month(context);
  } else if (args.has("adjust")) {
    adjust_month(context);
  } else if (args.has("reopen")) {
    reopen_month(context);
  } else if (args.has("compare")) {
    compare_months(context);
  } else {
    Invoice invoice = invoice_for(context, period_of(context));
    filter_by_payer(context, invoice.lines);
    context.write(in_layout(context, invoice.lines, invoice.basis.terms, invoice.closed_at.value_or(context.now),
                            invoice.format));
  }
  return ExitCode::done;
}

}  // namespace

Command invoice() {
  return {.name = "invoice",
          .summary = "What each project owes",
          .description =
              "A line for each cluster, project, item and rate, from the inputs or else from the ledger. A project pays"
              " for the time that it held GPUs, less any outages. A line's cost is its hours times its rate, as "
              "printed. The invoice of a whole month also has fees, refunds and credits. It exits 3 if the period has a"
              " gap in its history, or if some usage has no rate; that usage gets a line without a cost.",
          .examples = {"gpuacct invoice --month 2025-10 --output-file invoice.csv metrics/ sacct.txt",
                       "gpuacct invoice --month last --by project", "gpuacct invoice --month last --compare 2025-09",
                       "gpuacct invoice --month 2025-10 --close --output-file invoice-2025-10.csv",
                       "gpuacct invoice --month 2025-10 --adjust --book",
                       "gpuacct invoice --billed --from 2025-01-01 --until 2026-01-01 --by cost_code",
                       "gpuacct invoice --month last --layout nerc --rates-file rates.yaml metrics/"},
          .groups = with_invoice_options(
              {{"Options",
                {{"layout",
                  "NAME",
                  "The set of columns; all but gpuacct are written as CSV by default",
                  {"gpuacct", "nerc", "focus", "journal"}},
                 {"focus-version",
                  "RELEASE",
                  "With --layout focus: the release whose column names are used; by default the newer",
                  {"1.2", "1.4"}},
                 {"by", "KEYS", "Group the lines by these keys", invoice_groups(), Option::Takes::list},
                 split_option(),
                 {"compare", "MONTH", "Show what changed since that month, by project"},
                 {"billed", "", "Show the period's closed months as they were billed"}}},
               period_options(),
               {"Closing a month",
                {{"close", "", "Save the month's invoice in the ledger as final; the month must be over and complete"},
                 {"adjust", "", "Show what today's rates and tables would change in a closed month"},
                 {"book", "", "With --adjust: put those changes on the next open month's invoice"},
                 {"reopen", "", "Reopen the month, which must be the latest closed one"},
                 {"reason", "TEXT", "The reason to record with --close, --book or --reopen"}}}},
              output_options(usual_format, "hledger")),
          .columns = [] { return invoice_table({}); },
          .other_columns = {{"--compare", [] { return comparison_table({}, {}); }}},
          .run = run_invoice};
}

}  // namespace gpuacct::cmd
