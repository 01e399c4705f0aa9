#include "app/invoices.h"

#include <algorithm>
#include <filesystem>

#include "app/history.h"
#include "app/ledger.h"
#include "app/options.h"
#include "gpuacct/accounts/postings.h"
#include "gpuacct/base/text.h"
#include "gpuacct/reports/invoice.h"

namespace gpuacct::cmd {
namespace {

Layout layout_of(const Arguments& args) {
  if (args.text("layout") == "focus")
    return args.text("focus-version") == "1.2" ? Layout::focus_1_2 : Layout::focus_1_4;
  if (args.text("layout") == "journal") return Layout::journal;
  return args.text("layout") == "nerc" ? Layout::nerc : Layout::gpuacct;
}

constexpr std::array payer_filters{std::pair{"pi", &Payer::pi}, std::pair{"cost-code", &Payer::cost_code}};

/// A value may be a list between commas, or one name that has a comma in it.
bool names(const std::string& value, Symbol name) {
  const auto is_it = [&](std::string_view part) { return is_same_name(Symbol(trim(part)), name); };
  return !name.empty() && (is_it(value) || std::ranges::any_of(split(value, ','), is_it));
}

bool is_stream(std::string_view path) {
  std::error_code unreadable;
  return path == "-" || std::filesystem::is_fifo(path, unreadable);
}

}  // namespace

std::vector<Option> payer_options() {
  return {{"pi", "NAME", "Only what these PIs pay", {}, Option::Takes::repeated},
          {"cost-code", "CODE", "Only what is paid from these cost codes", {}, Option::Takes::repeated}};
}

OptionGroup money_input_options() {
  return adding(input_options(), {{"charges-file", "FILE", "The one-off charges, instead of the configuration's"},
                                  {"credits-file", "FILE", "The credits, instead of the configuration's"},
                                  {"budgets-file", "FILE", "The budgets, instead of the configuration's"}});
}

std::vector<OptionGroup> with_invoice_options(std::vector<OptionGroup> own, OptionGroup output) {
  own.insert(own.end(), {adding(filter_options(), payer_options()), std::move(output), money_input_options()});
  return own;
}

bool keeps_payer(const Arguments& args, const Payer& payer) {
  return std::ranges::all_of(payer_filters, [&](const auto& filter) {
    const auto is_its = [&](const std::string& value) { return names(value, payer.*filter.second); };
    return !args.has(filter.first) || std::ranges::any_of(args.all(filter.first), is_its);
  });
}

void report_unseen_payers(Context& context, const std::vector<Payer>& payers) {
  for (const auto& [option, field] : payer_filters) {
    for (const std::string& value : context.args.all(option)) {
      std::vector<std::string> known;
      bool is_seen = false;
      for (const Payer& payer : payers) {
        is_seen = is_seen || names(value, payer.*field);
        known.push_back((payer.*field).str());
      }
      if (is_seen) continue;
      const auto near = nearest(value, known);
      context.notes.warn({"filter-matches-nothing", fmt::format("--{}", option)}, "--{} {} matches no payer{}", option,
                         value, near ? fmt::format("; did you mean {}?", quote(*near)) : "");
    }
  }
}

void filter_by_payer(Context& context, std::vector<InvoiceLine>& lines) {
  std::vector<Payer> payers;
  payers.reserve(lines.size());
  for (const InvoiceLine& line : lines) payers.push_back(line.payer);
  report_unseen_payers(context, payers);
  std::erase_if(lines, [&](const InvoiceLine& line) { return !keeps_payer(context.args, line.payer); });
}

std::optional<std::string> stream_among_inputs(const Arguments& args) {
  const auto found = std::ranges::find_if(
      args.operands, [](const std::string& input) { return is_stream(input) || is_stream(after(input, "=")); });
  return found == args.operands.end() ? std::nullopt : std::optional(*found);
}

HistoryReader reader_of(const Context& context) {
  return [&context, has_read = false](Interval period, Notes& notes) mutable {
    if (const auto stream = std::exchange(has_read, true) ? stream_among_inputs(context.args) : std::nullopt)
      fail("{} can be read only once; save it to a file", quote(*stream));
    Context own = context;
    own.notes = {};
    std::vector<Cluster> clusters = history_in_inputs(own, period, {Topic::history});
    notes.add(own.notes);
    return clusters;
  };
}

InvoiceQuestion question_of(Context& context, Interval period, Purpose purpose) {
  const Symbol item(context.args.text("item").value_or(""));
  return {{period, context.now, context.filter, context.notes}, purpose, context.args.text("split-by"), item};
}

Invoice invoice_for(Context& context, Interval period, Purpose purpose) {
  const InvoiceQuestion question = question_of(context, period, purpose);
  if (!reads_ledger(context)) return invoice_of(reader_of(context), context.config, question);
  Ledger& ledger = ledger_with_history(context);
  const Transaction one_state(ledger, Transaction::Kind::read);
  Books books(ledger, context.config);
  return invoice_of(books, context.config, question);
}

std::string in_layout(const Context& context, std::vector<InvoiceLine> lines, const Terms& terms, Instant generated,
                      std::int64_t format) {
  const Arguments& args = context.args;
  post(lines);
  if (args.has("by")) return context.format(invoice_totals(lines, args.all("by")), context.style());
  const Layout layout = layout_of(args);
  const bool is_named_so = !args.has("output") && args.text("output-file").value_or("").ends_with(".journal");
  if (layout == Layout::journal && (args.text("output") == "hledger" || is_named_so))
    return journal_text(lines, terms.zone);
  constexpr std::int64_t first_with_postings = 3;
  const bool as_sent = format < first_with_postings && (layout == Layout::nerc || !args.has("columns"));
  return context.format(
      as_sent ? invoice_table_as_sent(lines, layout, terms, generated) : invoice_table(lines, layout, terms, generated),
      style_for(layout, context.style(layout == Layout::gpuacct ? Format::table : Format::csv)));
}

}  // namespace gpuacct::cmd
