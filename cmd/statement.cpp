#include <algorithm>
#include <filesystem>

#include "app/history.h"
#include "app/invoices.h"
#include "app/ledger.h"
#include "app/options.h"
#include "gpuacct/base/names.h"
#include "gpuacct/statements/mailing.h"
#include "gpuacct/system/files.h"

namespace gpuacct::cmd {
namespace {

void check_call(const Context& context) {
  const Arguments& args = context.args;
  if (!args.has("month")) fail("name the month: --month 2025-10, or --month last");
  if (args.text("output-dir").value_or("").empty()) fail("name the folder for the statements with --output-dir");
  if (args.has("dry-run") && !args.has("send")) fail("--dry-run goes with --send");
  if (!args.has("send")) return;
  if (!reads_ledger(context)) fail("--send mails a month that is closed in the ledger; leave out the inputs");
  if (!context.config.smtp) fail("--send needs 'smtp' in the configuration, with its 'url' and 'from'");
}

std::size_t revision_of(Context& context, const std::string& month) {
  if (!reads_ledger(context)) return 0;
  const Transaction one_state(*context.ledger, Transaction::Kind::read);
  return Books(*context.ledger, context.config).revisions_of(month);
}

/// A filter picks statements, and leaves each whole.
void keep_those_asked_for(Context& context, std::vector<Statement>& statements) {
  std::vector<Payer> payers;
  std::erase_if(statements, [&](const Statement& statement) {
    for (const InvoiceLine& line : statement.lines) payers.push_back(line.payer);
    return std::ranges::none_of(statement.lines,
                                [&](const InvoiceLine& line) { return keeps_payer(context.args, line.payer); });
  });
  report_unseen_payers(context, payers);
}

void write_files(const std::string& folder, std::vector<Issued>& all) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) fail("{}: cannot make the folder: {}", folder, error.message());
  for (Issued& issued : all) {
    const std::string stem = (std::filesystem::path(folder) / issued.statement.file_stem()).string();
    issued.path = stem + ".html";
    StagedFile page(issued.path, issued.page);
    StagedFile(stem + ".csv", issued.csv).commit();
    page.commit();
  }
}

ExitCode run_statement(Context& context) {
  check_call(context);
  const Arguments& args = context.args;
  const Interval period = period_of(context);
  const std::string month = month_name(period, context.terms().zone);
  if (args.has("send") && !args.has("dry-run")) ledger_with_history(context, LedgerUse::write);
  const Invoice invoice = invoice_for(context, period, Purpose::statement);
  if (args.has("send") && !invoice.closed_at)
    fail("{0} is open, and a draft is not sent; close it with 'gpuacct invoice --month {0} --close'", month);
  const bool is_complete = !context.notes.is_incomplete();
  if (invoice.basis.terms.issuer.empty())
    context.notes.warn({"no-issuer"},
                       "the statements name no issuer; set 'issuer' in the configuration before closing a month");

  const auto by = named<Addressee>(addressee_names(), args.text("by").value_or("pi"), "a kind of payer");
  Notes of_all;
  std::vector<Statement> statements = statements_of(invoice, by, revision_of(context, month), of_all);
  if (!args.has("pi") && !args.has("cost-code")) context.notes.add(of_all);
  keep_those_asked_for(context, statements);
  std::vector<Issued> all(statements.size());
  const NameIndex entry_names(context.config.terms.projects.entries());
  for (std::size_t index = 0; index < all.size(); ++index) {
    Issued& issued = all[index];
    issued.statement = std::move(statements[index]);
    issued.page = page_of(issued.statement, invoice, context.now, is_complete);
    issued.csv = csv_of(issued.statement);
    issued.addresses = addresses_of(issued.statement, context.config, entry_names);
  }
  // A mistyped --columns is refused before anything is written or sent.
  static_cast<void>(context.format(statements_table(all), context.style()));
  write_files(args.text("output-dir").value_or(""), all);
  if (args.has("send"))
    send_statements(all, invoice, *context.ledger, context.config, signature_of(context), args.has("dry-run"),
                    context.notes);
  context.print(statements_table(all));
  return ExitCode::done;
}

}  // namespace

Command statement() {
  return {.name = "statement",
          .summary = "Write each payer's statement, and mail it",
          .description =
              "Writes an HTML page and a CSV file for each payer, with their lines of the month's invoice, their usage "
              "by day, their largest jobs, their credits and the total. The statements add up to the invoice, and none "
              "shows another payer's data. They are marked DRAFT until the month is closed. It exits 3 if a charge has "
              "no payer or a mail could not be sent.",
          .examples = {"gpuacct statement --month last --output-dir statements",
                       "gpuacct statement --month 2025-10 --by cost_code --output-dir statements --send --dry-run"},
          .groups = {{"Options",
                      {{"month", "MONTH", "The month, as 2025-10, last or current"},
                       {"output-dir", "DIR", "The folder for the files; it is created if it is missing"},
                       {"by", "KEY", "Who gets a statement; by default each PI", addressee_names()},
                       split_option(),
                       {"send", "", "Mail the statements that have not been sent yet; the month must be closed"},
                       {"dry-run", "", "With --send: show who would get each statement, and send nothing"}}},
                     {"Filters", payer_options()},
                     output_options(),
                     money_input_options()},
          .columns = [] { return statements_table({}); },
          .run = run_statement};
}

}  // namespace gpuacct::cmd
