#include "app/invoices.h"

#include "app/history.h"
#include "app/ledger.h"
#include "gpuacct/reports/invoice.h"

namespace gpuacct::cmd {
namespace {

Layout layout_of(const Arguments& args) {
  if (args.text("layout") == "focus")
    return args.text("focus-version") == "1.2" ? Layout::focus_1_2 : Layout::focus_1_4;
  return args.text("layout") == "nerc" ? Layout::nerc : Layout::gpuacct;
}

}  // namespace

InvoiceQuestion question_of(Context& context, Interval period, Purpose purpose) {
  const Symbol item(context.args.text("item").value_or(""));
  return {{period, context.now, context.filter, context.notes}, purpose, context.args.text("split-by"), item};
}

Invoice invoice_for(Context& context, Interval period, Purpose purpose) {
  const InvoiceQuestion question = question_of(context, period, purpose);
  if (!reads_ledger(context))
    return invoice_of(history_in_inputs(context, period, {Topic::history}), context.config, question);
  Ledger& ledger = ledger_with_history(context);
  const Transaction one_state(ledger, Transaction::Kind::read);
  Books books(ledger, context.config);
  return invoice_of(books, context.config, question);
}

std::string in_layout(const Context& context, const std::vector<InvoiceLine>& lines, const Terms& terms,
                      Instant generated) {
  if (context.args.has("by")) return context.format(invoice_totals(lines, context.args.all("by")), context.style());
  const Layout layout = layout_of(context.args);
  return context.format(invoice_table(lines, layout, terms, generated),
                        style_for(layout, context.style(layout == Layout::gpuacct ? Format::table : Format::csv)));
}

}  // namespace gpuacct::cmd
