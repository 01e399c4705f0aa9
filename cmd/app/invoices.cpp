#include "app/invoices.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "app/history.h"
#include "app/ledger.h"
#include "gpuacct/base/text.h"
#include "gpuacct/billing/unmatched.h"
#include "gpuacct/ledger/history.h"
#include "gpuacct/reports/invoice.h"

namespace gpuacct::cmd {
namespace {

Symbol chosen_item(const Context& context) { return Symbol(context.args.text("item").value_or("")); }

Invoice worked_out(Context& context, Interval period) {
  // Not in an initialiser list: if that throws, g++ 12 destroys the members that it leaves out twice.
  Invoice invoice;
  PricingBasis& basis = invoice.bases.emplace_back();
  basis.period = period;
  basis.clusters = read_history(context, period, Notes::Level::incomplete);
  basis.terms = context.terms();
  report_typos(basis.terms, basis.clusters, period, context.notes, !context.args.has("cluster"));
  invoice.lines =
      make_invoice(basis.clusters, period, basis.terms, context.filter, context.notes, chosen_item(context));
  return invoice;
}

void warn_of_unused_tables(Context& context, const Closing& closing, const Config& frozen) {
  for (const auto& [table, path] : context.config.tables) {
    const auto given = context.config.contents.find(path);
    if (given == context.config.contents.end()) continue;
    if (std::ranges::any_of(frozen.contents, [&](const auto& file) { return file.second == given->second; })) continue;
    context.notes.warn(
        {"option-without-effect", fmt::format("--{}-file", table)},
        "{0} is closed, so --{1}-file has no effect; 'gpuacct invoice --month {0} --adjust' shows what it would change",
        closing.month, table);
  }
}

void point_to_adjustments(Context& context, const Closing& closing) {
  std::vector<InvoiceLine> later = adjustments_to(open_ledger(context), closing);
  filter_lines(later, context.terms().renamed, context.filter);
  for (const InvoiceLine& line : later) {
    context.notes.note({"month-has-adjustments", closing.month},
                       "{} has adjustments, which 'gpuacct explain --month {}' explains", closing.month,
                       context.terms().zone.format(line.period.start + 7 * day, "%Y-%m"));
  }
  note_late_data(context, closing.period);
}

Invoice frozen(Context& context, Books& books, const Closing& closing, Purpose purpose) {
  if (context.args.has("node"))
    fail("{} is closed, and its lines do not know their nodes; leave out --node", closing.month);
  if (context.args.has("split-by") && context.terms().split_by != closing.split_by) {
    fail("{} was closed {}, and cannot be split another way", closing.month,
         closing.split_by.empty() ? "without --split-by" : "with --split-by " + closing.split_by);
  }
  Invoice invoice;
  invoice.closed_at = closing.closed_at;
  invoice.lines = lines_of(open_ledger(context), closing);
  if (const auto mixed = filter_lines(invoice.lines, context.terms().renamed, context.filter); !mixed.empty()) {
    fail("{} is closed, and its lines for {} may each have several products; leave out --product", closing.month,
         abridged(mixed));
  }
  // A cluster of the ledger's may well have no line.
  for (const auto& [platform, names] : cluster_names(open_ledger(context), context.terms())) {
    if (traits_of(platform).is_only_measured) continue;
    for (const std::string& name : names) context.filter.keeps_cluster(Symbol(name));
  }
  context.filter.require_clusters(context.notes);
  const Config config = books.frozen_config(closing);
  invoice.bases.push_back(purpose == Purpose::explain ? books.as_closed(closing)
                                                      : PricingBasis{closing.period, config.terms});
  context.notes.note({"frozen-invoice", closing.month}, "{} was closed at {}; this is its frozen invoice in {}",
                     closing.month, rfc3339(closing.closed_at), ledger_path(context));
  if (purpose != Purpose::compare_with) warn_of_unused_tables(context, closing, config);
  if (purpose == Purpose::explain) point_to_adjustments(context, closing);
  return invoice;
}

void add_adjustments(Context& context, Books& books, Interval period, Invoice& invoice) {
  Notes notes;
  std::vector<InvoiceLine> lines = books.adjustments_on(period, notes);
  const bool has_any = !lines.empty();
  if (context.args.has("node")) {
    if (has_any)
      context.notes.warn({"adjustments-without-nodes", "--node"},
                         "adjustments do not know their nodes, so --node leaves out those on this month");
    return;
  }
  if (const auto mixed = filter_lines(lines, context.terms().renamed, context.filter); !mixed.empty()) {
    context.notes.incomplete({"adjustments-of-several-products", "--product"},
                             "the adjustments for {} may each have several products, which --product cannot part",
                             abridged(mixed));
  }
  const Symbol item = chosen_item(context);
  const auto is_asked_for = [&](const InvoiceLine& line) { return item.empty() || line.item == item; };
  if (!has_any || std::ranges::any_of(lines, is_asked_for)) context.notes.add(notes);
  std::ranges::move(lines, std::back_inserter(invoice.lines));
  std::ranges::stable_sort(invoice.lines, {},
                           [](const InvoiceLine& line) { return std::pair(line.cluster, line.project); });
}

void add_adjusted_months(Books& books, Invoice& invoice) {
  std::set<std::string> months;
  for (const InvoiceLine& line : invoice.lines) months.insert(line.adjusts);
  for (const std::string& month : months) {
    const Closing* const closing = books.closing(month);
    if (closing == nullptr) continue;
    invoice.bases.push_back(books.in_force(*closing));
    if (closing->tables_id_in_force != closing->tables_id) invoice.bases.push_back(books.as_closed(*closing));
  }
}

void note_closed_months(Context& context, Interval period) {
  std::vector<std::string> months;
  for (const Closing& closing : closed_months(open_ledger(context))) {
    if (closing.period.overlaps(period)) months.push_back(closing.month);
  }
  if (months.empty()) return;
  context.notes.warn({"closed-month-repriced"},
                     "this is priced anew with the present tables; what was billed for {} is under --month",
                     abridged(months));
}

Layout layout_of(const Arguments& args) {
  if (args.text("layout") == "focus")
    return args.text("focus-version") == "1.2" ? Layout::focus_1_2 : Layout::focus_1_4;
  return args.text("layout") == "nerc" ? Layout::nerc : Layout::gpuacct;
}

}  // namespace

std::string month_name(const Context& context, Interval period) {
  const TimeZone& zone = context.terms().zone;
  return zone.month_of(period.start) == period ? zone.format(period.start, "%Y-%m") : "";
}

Invoice invoice_for(Context& context, Interval period, Purpose purpose) {
  context.config.terms.split_by = context.args.text("split-by").value_or("");
  const std::string month = month_name(context, period);
  if (!reads_ledger(context)) return worked_out(context, period);

  const Transaction one_state(ledger_with_history(context), Transaction::Kind::read);
  if (month.empty()) {
    note_closed_months(context, period);
    return worked_out(context, period);
  }
  Books books = open_books(context);
  const Closing* const closing = books.closing(month);
  Invoice invoice = closing != nullptr ? frozen(context, books, *closing, purpose) : worked_out(context, period);
  if (closing == nullptr) add_adjustments(context, books, period, invoice);
  if (purpose == Purpose::explain) add_adjusted_months(books, invoice);
  return invoice;
}

std::string in_layout(const Context& context, const std::vector<InvoiceLine>& lines, const Terms& terms,
                      Instant generated) {
  if (context.args.has("by")) return context.format(invoice_totals(lines, context.args.all("by")), context.style());
  const Layout layout = layout_of(context.args);
  return context.format(invoice_table(lines, layout, terms, generated),
                        style_for(layout, context.style(layout == Layout::gpuacct ? Format::table : Format::csv)));
}

}  // namespace gpuacct::cmd
