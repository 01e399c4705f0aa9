#include "app/month_end.h"

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "app/history.h"
#include "app/invoices.h"
#include "app/ledger.h"
#include "gpuacct/base/text.h"
#include "gpuacct/reports/invoice.h"
#include "gpuacct/system/files.h"

namespace gpuacct::cmd {
namespace {

void refuse_with(const Context& context, std::string_view action, std::initializer_list<std::string_view> options,
                 std::string_view why) {
  for (const std::string_view option : options) {
    if (context.args.has(option)) fail("--{} cannot go with --{}: {}", action, option, why);
  }
}

/// What changes the books takes a whole month, whole, from the ledger. Returns the month's name.
std::string whole_month(const Context& context, std::string_view action) {
  std::string month = names_period(context.args) ? month_name(context, period_of(context)) : "";
  if (month.empty()) fail("--{0} takes a whole month, as in --month 2025-10 --{0}", action);
  if (!reads_ledger(context))
    fail("--{} works on the ledger alone; 'gpuacct collect' these inputs first, and leave them out here", action);
  refuse_with(context, action, {"cluster", "project", "product", "node"}, "it takes the whole month");
  refuse_with(context, action, {"allow-incomplete"}, "fill the gaps, or list them in accepted_gaps");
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

/// A month that is covered and empty was most likely collected from the wrong file.
void warn_of_idle_clusters(Context& context, const PricingBasis& basis, const std::string& month) {
  for (const Cluster& cluster : basis.clusters) {
    if (!cluster.history.usage.empty() || cluster.history.coverage.overlap(basis.period) == 0) continue;
    context.notes.warn(
        {"no-usage-in-period", cluster.name},
        "{0} has no usage in {1}; if it should, collect that and run 'gpuacct invoice --month {1} --reopen'",
        cluster.name.str(), month);
  }
}

/// Cron closes only last month, so one whose run failed would never be sent.
void warn_of_skipped_months(Context& context, const Books& books, const std::string& month) {
  for (const Closing& closing : closed_months(open_ledger(context))) {
    const std::string next = books.next_open(closing);
    if (next < month)
      context.notes.warn({"month-still-open", next},
                         "{0} is still open; close it with 'gpuacct invoice --month {0} --close'", next);
  }
}

bool is_stream(std::string_view path) {
  std::error_code unreadable;
  return path == "-" || std::filesystem::is_fifo(path, unreadable);
}

Compared side_of(Context& context, Interval period, Purpose purpose) {
  Invoice invoice = invoice_for(context, period, purpose);
  Compared side;
  side.name = month_name(context, period);
  if (side.name.empty()) side.name = "the period";
  side.lines = std::move(invoice.lines);
  for (InvoiceLine& line : side.lines) line.cluster = key_of(line).after(context.terms().renamed).cluster;
  if (invoice.closed_at) return side;
  std::set<Symbol>& covered = side.clusters.emplace();
  for (const Cluster& cluster : invoice.bases.front().clusters) {
    const auto in_period = [&](const Usage& usage) { return usage.when.overlaps(period); };
    if (cluster.history.coverage.overlap(period) > 0 || std::ranges::any_of(cluster.history.usage, in_period))
      covered.insert(cluster.name);
  }
  return side;
}

}  // namespace

void close_month(Context& context) {
  refuse_with(context, "close", {"adjust", "reopen", "compare"}, "do one at a time");
  const std::string month = whole_month(context, "close");
  const Interval period = period_of(context);
  Transaction transaction(ledger_with_history(context), Transaction::Kind::write);
  Books books = open_books(context);
  const std::vector<InvoiceLine> lines = books.close(month, period, context.now, context.notes, [&] {
    Invoice invoice = invoice_for(context, period);
    warn_of_idle_clusters(context, invoice.bases.front(), month);
    return std::move(invoice.lines);
  });
  warn_of_skipped_months(context, books, month);
  write_and_commit(context, in_layout(context, lines, context.terms(), context.now), transaction);
  context.notes.note({"month-closed", month}, "{} is now closed", month);
}

void adjust_month(Context& context) {
  refuse_with(context, "adjust", {"reopen", "compare"}, "do one at a time");
  refuse_with(context, "adjust", {"split-by"}, "a month stays split as it was closed");
  const std::string month = whole_month(context, "adjust");
  const bool book = context.args.has("book");
  Transaction transaction(ledger_with_history(context), book ? Transaction::Kind::write : Transaction::Kind::read);
  note_late_data(context, period_of(context));
  Books books = open_books(context);
  const std::vector<InvoiceLine> lines =
      book ? books.reprice(month, context.now, context.notes) : books.repricing(month, context.notes);
  const std::string next = books.next_open(*books.closing(month));
  write_and_commit(context, in_layout(context, lines, context.terms(), context.now), transaction);
  context.notes.note({lines.empty() ? "repricing-unchanged"
                      : book        ? "repricing-booked"
                                    : "repricing-preview",
                      month},
                     "{}",
                     lines.empty() ? "the present tables price " + month + " as before"
                     : book        ? "booked: these lines go on " + next
                                   : "this is a preview; add --book to put these lines on " + next);
}

void reopen_month(Context& context) {
  refuse_with(context, "reopen", {"compare"}, "do one at a time");
  refuse_with(context, "reopen", {"output-file", "output", "columns", "sort", "no-headers", "layout", "split-by", "by"},
              "it writes no invoice");
  const std::string month = whole_month(context, "reopen");
  Transaction transaction(ledger_with_history(context), Transaction::Kind::write);
  open_books(context).reopen(month, context.now);
  transaction.commit();
  context.notes.note({"month-reopened", month}, "{} is open again", month);
}

void compare_months(Context& context) {
  refuse_with(context, "compare", {"layout", "by"}, "a comparison has columns of its own");
  for (const std::string& input : context.args.operands) {
    if (is_stream(input) || is_stream(after(input, "=")))
      fail("--compare reads its inputs twice, and {} can be read only once; save it to a file", quote(input));
  }
  const Interval other =
      within("--compare", [&] { return month_named(context, context.args.text("compare").value_or("")); });
  const Compared now = side_of(context, period_of(context), Purpose::print);
  context.print(comparison_table(now, side_of(context, other, Purpose::compare_with)));
}

}  // namespace gpuacct::cmd
