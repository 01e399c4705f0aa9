#include "app/invoices.h"

#include <algorithm>

#include "app/history.h"
#include "app/ledger.h"

namespace gpuacct::cmd {
namespace {

Invoice worked_out(Context& context, Interval period) {
  // Not in an initialiser list: if that throws, g++ 12 destroys the members that it leaves out twice.
  Invoice invoice;
  invoice.clusters = read_history(context, period, Notes::Level::incomplete);
  invoice.terms = context.terms();
  invoice.lines = make_invoice(invoice.clusters, period, invoice.terms, context.filter, context.notes);
  return invoice;
}

Invoice frozen(Context& context, Books& books, const Closing& closing, bool with_history) {
  if (context.args.has("node"))
    fail("{} is closed, and its lines do not know their nodes; leave out --node", closing.month);
  if (context.args.has("split-by") && context.terms().split_by != closing.split_by) {
    fail("{} was closed {}, and cannot be split another way", closing.month,
         closing.split_by.empty() ? "without --split-by" : "with --split-by " + closing.split_by);
  }
  Books::Past past = with_history ? books.as_closed(closing) : Books::Past{books.frozen_config(closing)};
  Invoice invoice{lines_of(open_ledger(context), closing), std::move(past.config.terms), std::move(past.clusters),
                  closing.closed_at};
  filter_lines(invoice.lines, context.filter);
  context.notes.note("{} was closed at {}; this is its frozen invoice in {}", closing.month, rfc3339(closing.closed_at),
                     ledger_path(context));
  return invoice;
}

}  // namespace

std::string month_name(const Context& context, Interval period) {
  const TimeZone& zone = context.terms().zone;
  return zone.month_of(period.start) == period ? zone.format(period.start, "%Y-%m") : "";
}

Invoice invoice_for(Context& context, Interval period, bool with_history) {
  context.config.terms.split_by = context.args.text("split-by").value_or("");
  const std::string month = month_name(context, period);
  if (!reads_ledger(context) || month.empty()) return worked_out(context, period);

  const Transaction one_state(ledger_with_history(context), Transaction::Kind::read);
  Books books = open_books(context);
  if (const Closing* const closing = books.closing(month)) return frozen(context, books, *closing, with_history);
  Invoice invoice = worked_out(context, period);
  if (context.args.has("node")) return invoice;
  std::vector<InvoiceLine> adjustments = books.adjustments_on(period, context.notes);
  filter_lines(adjustments, context.filter);
  std::ranges::move(adjustments, std::back_inserter(invoice.lines));
  std::ranges::stable_sort(invoice.lines, {},
                           [](const InvoiceLine& line) { return std::pair(line.cluster, line.project); });
  return invoice;
}

}  // namespace gpuacct::cmd
