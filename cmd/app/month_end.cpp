#include "app/month_end.h"

#include <algorithm>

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
  std::string month = names_period(context.args) ? month_name(period_of(context), context.terms().zone) : "";
  if (month.empty()) fail("--{0} takes a whole month, as in --month 2025-10 --{0}", action);
  if (!reads_ledger(context))
    fail("--{} works on the ledger alone; 'gpuacct collect' these inputs first, and leave them out here", action);
  refuse_with(context, action, {"cluster", "project", "product", "node", "pi", "cost-code"},
              "it takes the whole month");
  refuse_with(context, action, {"allow-incomplete"}, "fill the gaps, or list them in accepted_gaps");
  return month;
}

/// Nothing is shown before the books have it. A file is ready before they change, and takes its place once they have.
Delivery commit_and_write(const Context& context, const std::string& text, Transaction& transaction) {
  const std::string file = context.args.text("output-file").value_or("-");
  if (file == "-" || !can_be_staged(file)) {
    transaction.commit();
    return deliver(file, text);
  }
  StagedFile staged(file, text);
  transaction.commit();
  try {
    staged.commit();
  } catch (const Error& error) {
    return {error.what()};
  }
  return {.any_taken = true};
}

/// An invoice of which nothing got out was never sent, so its month is opened again for the next try.
[[noreturn]] void fail_to_deliver(Context& context, const std::string& month, const Delivery& delivery) {
  if (!delivery.any_taken) {
    Transaction transaction(*context.ledger, Transaction::Kind::write);
    Books books(*context.ledger, context.config);
    if (books.closing(month) != nullptr && books.closed_months().back()->month == month) {
      books.reopen(month, {context.now, user_name(), delivery.fault});
      transaction.commit();
      fail("{}", delivery.fault);
    }
  }
  fail("{}; {} is closed, so leave out --close to print it again", delivery.fault, month);
}

Compared side_of(Context& context, Interval period, Purpose purpose) {
  Invoice invoice = invoice_for(context, period, purpose);
  Compared side;
  side.name = month_name(period, context.terms().zone);
  if (side.name.empty()) side.name = "the period";
  side.lines = std::move(invoice.lines);
  filter_by_payer(context, side.lines);
  for (InvoiceLine& line : side.lines) line.cluster = key_of(line).after(invoice.renamed).cluster;
  if (invoice.closed_at) return side;
  std::set<Symbol>& covered = side.clusters.emplace();
  for (const Cluster& cluster : invoice.basis.clusters) {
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
  Ledger& ledger = ledger_with_history(context, LedgerUse::write);
  Transaction transaction(ledger, Transaction::Kind::write);
  Books books(ledger, context.config);
  const std::vector<InvoiceLine> lines = gpuacct::close_month(
      books, context.config, question_of(context, period_of(context), Purpose::close), signature_of(context));
  const Delivery delivery =
      commit_and_write(context, in_layout(context, lines, context.terms(), context.now), transaction);
  if (!delivery.fault.empty()) fail_to_deliver(context, month, delivery);
  context.notes.note({"month-closed", month}, "{} is now closed", month);
}

void adjust_month(Context& context) {
  refuse_with(context, "adjust", {"reopen", "compare"}, "do one at a time");
  refuse_with(context, "adjust", {"split-by"}, "a month stays split as it was closed");
  const std::string month = whole_month(context, "adjust");
  const bool book = context.args.has("book");
  Ledger& ledger = ledger_with_history(context, book ? LedgerUse::write : LedgerUse::read);
  Transaction transaction(ledger, book ? Transaction::Kind::write : Transaction::Kind::read);
  Books books(ledger, context.config);
  note_late_data(books, period_of(context), context.notes);
  const std::vector<InvoiceLine> lines =
      book ? books.reprice(month, signature_of(context), context.notes) : books.repricing(month, context.notes);
  const std::string next = books.next_open(*books.closing(month));
  const std::string text = in_layout(context, lines, context.terms(), context.now);
  if (!book) {
    transaction.commit();
    context.write(text);
  } else if (const Delivery delivery = commit_and_write(context, text, transaction); !delivery.fault.empty()) {
    fail("{}; the correction is booked all the same, and the invoice of {} shows it", delivery.fault, next);
  }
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
  Ledger& ledger = ledger_with_history(context, LedgerUse::write);
  Transaction transaction(ledger, Transaction::Kind::write);
  Books books(ledger, context.config);
  const std::size_t revisions = books.revisions_of(month);
  books.reopen(month, signature_of(context));
  if (books.revisions_of(month) > revisions) {
    context.notes.warn({"statements-already-sent", month},
                       "statements of {} have been sent; once it is closed again, --send mails revised ones", month);
  }
  transaction.commit();
  context.notes.note({"month-reopened", month}, "{} is open again", month);
}

void print_billed(Context& context) {
  refuse_with(context, "billed", {"close", "adjust", "reopen", "compare"}, "do one at a time");
  if (!reads_ledger(context)) fail("--billed adds up the ledger's closed months; leave out the inputs");
  Interval period = period_of(context);
  if (!context.args.has("month") && !context.args.has("until"))
    period.end = context.terms().zone.month_of(context.now).start;
  Ledger& ledger = ledger_with_history(context);
  const Transaction one_state(ledger, Transaction::Kind::read);
  Books books(ledger, context.config);
  Invoice invoice = billed_in(books, context.config, question_of(context, period));
  filter_by_payer(context, invoice.lines);
  context.write(in_layout(context, invoice.lines, context.terms(), invoice.closed_at.value_or(context.now)));
}

void compare_months(Context& context) {
  refuse_with(context, "compare", {"layout", "by"}, "a comparison has columns of its own");
  if (const auto stream = stream_among_inputs(context.args))
    fail("--compare reads its inputs twice, and {} can be read only once; save it to a file", quote(*stream));
  const Interval other =
      within("--compare", [&] { return month_named(context, context.args.text("compare").value_or("")); });
  const Compared now = side_of(context, period_of(context), Purpose::print);
  context.print(comparison_table(now, side_of(context, other, Purpose::compare_with)));
}

}  // namespace gpuacct::cmd
