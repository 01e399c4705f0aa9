#include "gpuacct/reports/invoice.h"

#include "app/history.h"
#include "app/invoices.h"
#include "app/ledger.h"
#include "app/options.h"
#include "gpuacct/system/files.h"

namespace gpuacct::cmd {
namespace {

std::string in_layout(const Context& context, const std::vector<InvoiceLine>& lines, const Terms& terms,
                      Instant generated) {
  const std::string layout = context.args.text("layout").value_or("gpuacct");
  if (layout == "gpuacct") return context.format(invoice_table(lines), context.style());
  Style style = context.style(Format::csv);
  if (layout == "focus")
    return context.format(focus_invoice_table(lines, terms, context.args.text("focus-version") == "1.2"), style);
  style.csv_quote = nerc_quote;
  style.csv_line_end = "\r\n";
  return context.format(nerc_invoice_table(lines, terms.zone, generated), style);
}

void refuse_with(const Context& context, std::string_view action, std::initializer_list<std::string_view> options,
                 std::string_view why) {
  for (const std::string_view option : options) {
    if (context.args.has(option)) fail("--{} cannot go with --{}: {}", action, option, why);
  }
}

/// What changes the books takes a whole month, whole, from the ledger.
void require_whole_ledger(const Context& context, std::string_view action) {
  if (!reads_ledger(context))
    fail("--{} works on the ledger alone; 'gpuacct collect' these inputs first, and leave them out here", action);
  refuse_with(context, action, {"cluster", "project", "product", "node"}, "it takes the whole month");
  refuse_with(context, action, {"allow-incomplete"}, "fill the gaps, or list them in accepted_gaps");
}

std::string whole_month(const Context& context, std::string_view action, Interval period) {
  std::string month = month_name(context, period);
  if (month.empty()) fail("--{} takes a whole month; name one with --month", action);
  return month;
}

/// The output is ready before the books change, and takes its place only once they have.
void write_and_commit(const Context& context, const std::string& text, Transaction& transaction) {
  const std::string file = context.args.text("output-file").value_or("-");
  if (file == "-" || !can_be_staged(file)) {
    context.write(text);
    transaction.commit();
    return;
  }
  StagedFile staged(file, text);
  transaction.commit();
  within("the ledger is updated, so run this again without --close or --book", [&] { staged.commit(); });
}

void close_month(Context& context) {
  require_whole_ledger(context, "close");
  const Interval period = period_of(context);
  const std::string month = whole_month(context, "close", period);
  if (period.end > context.now) fail("{} has not ended, so it cannot be closed", month);
  Transaction transaction(ledger_with_history(context), Transaction::Kind::write);
  Books books = open_books(context);
  if (const Closing* const closing = books.closing(month)) {
    fail("{} is already closed, since {}; leave out --close to print it again", month, rfc3339(closing->closed_at));
  }
  const Invoice invoice = invoice_for(context, period);
  if (context.notes.is_incomplete())
    fail("{} is incomplete, so it was not closed: {}", month, context.notes.why_incomplete());
  books.close(month, period, invoice.lines, context.now);
  // From the ledger, as it will be printed ever after.
  const std::vector<InvoiceLine> lines = lines_of(open_ledger(context), {.month = month});
  write_and_commit(context, in_layout(context, lines, invoice.terms, context.now), transaction);
  context.notes.note("{} is now closed", month);
}

void adjust_month(Context& context, const std::string& name) {
  const bool book = context.args.has("book");
  require_whole_ledger(context, "adjust");
  const std::string month = month_name(context, within("--adjust", [&] { return month_named(context, name); }));
  Transaction transaction(ledger_with_history(context), book ? Transaction::Kind::write : Transaction::Kind::read);
  Books books = open_books(context);
  const Closing* const closing = books.closing(month);
  if (closing == nullptr) fail("{} is not closed, so its invoice already follows the present tables", month);
  const std::vector<InvoiceLine> lines = books.repricing(*closing, context.notes);
  if (book && context.notes.is_incomplete()) fail("nothing was booked: {}", context.notes.why_incomplete());
  if (book) books.reprice(*closing, context.now);
  write_and_commit(context, in_layout(context, lines, context.terms(), context.now), transaction);
  context.notes.note("{}", lines.empty() ? "the present tables price " + month + " as before"
                           : book        ? "booked: these lines go on the next open month"
                                         : "this is a preview; add --book to put these lines on the next open month");
}

void reopen_month(Context& context) {
  require_whole_ledger(context, "reopen");
  const std::string month = whole_month(context, "reopen", period_of(context));
  Transaction transaction(ledger_with_history(context), Transaction::Kind::write);
  open_books(context).reopen(month, context.now);
  transaction.commit();
  context.notes.note("{} is open again", month);
}

void compare_with(Context& context, const std::string& name) {
  refuse_with(context, "compare", {"layout"}, "a comparison has columns of its own");
  const Interval other = within("--compare", [&] { return month_named(context, name); });
  const std::vector<InvoiceLine> lines = invoice_for(context, period_of(context)).lines;
  context.print(comparison_table(lines, invoice_for(context, other).lines));
}

ExitCode run(Context& context) {
  const Arguments& args = context.args;
  if (args.has("book") && !args.has("adjust")) fail("--book goes with --adjust MONTH");
  if (args.has("close")) {
    refuse_with(context, "close", {"adjust", "reopen", "compare"}, "do one at a time");
    close_month(context);
  } else if (const auto month = args.text("adjust")) {
    refuse_with(context, "adjust", {"reopen", "compare"}, "do one at a time");
    adjust_month(context, *month);
  } else if (args.has("reopen")) {
    refuse_with(context, "reopen", {"compare"}, "do one at a time");
    reopen_month(context);
  } else if (const auto other = args.text("compare")) {
    compare_with(context, *other);
  } else {
    const Invoice invoice = invoice_for(context, period_of(context));
    context.write(in_layout(context, invoice.lines, invoice.terms, invoice.closed_at.value_or(context.now)));
  }
  return ExitCode::done;
}

}  // namespace

Command invoice() {
  return {.name = "invoice",
          .summary = "What each project owes",
          .description =
              "A line for each cluster, project, item and rate, from the inputs or else from the ledger. Time held is "
              "billed, "
              "less the outages, and every cost is the printed hours times the printed rate. Usage without a rate gets "
              "a line "
              "without a cost; that, or a gap in the period, makes the exit status 3.",
          .examples = {"gpuacct invoice --month 2025-10 --output-file invoice.csv metrics/ sacct.txt",
                       "gpuacct invoice --month last --compare 2025-09",
                       "gpuacct invoice --month last --close -o csv --output-file invoice.csv",
                       "gpuacct invoice --month last --layout nerc --rates-file rates.yaml metrics/"},
          .groups =
              with_common_options({{"Options",
                                    {{"layout",
                                      "NAME",
                                      "Whose columns to write; all but our own are CSV by default",
                                      {"gpuacct", "nerc", "focus"}},
                                     {"focus-version",
                                      "RELEASE",
                                      "Whose names for the provider's columns; by default the newer",
                                      {"1.2", "1.4"}},
                                     split_option(),
                                     {"compare", "MONTH", "Show what changed since that month, by project"}}},
                                   period_options(),
                                   {"The month's end",
                                    {{"close", "", "Freeze an ended, complete month in the ledger, with its tables"},
                                     {"adjust", "MONTH", "Show what the present tables would change in a closed month"},
                                     {"book", "", "With --adjust: put those changes on the next open month"},
                                     {"reopen", "", "Reopen --month, which must be the latest closed"}}}}),
          .columns = [] { return invoice_table({}); },
          .run = run};
}

}  // namespace gpuacct::cmd
