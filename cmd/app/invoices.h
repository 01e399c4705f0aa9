#pragma once

#include <string>
#include <vector>

#include "app/context.h"
#include "gpuacct/books/invoices.h"

namespace gpuacct::cmd {

using Purpose = InvoiceQuestion::Purpose;

/// What the options ask about the period.
InvoiceQuestion question_of(Context& context, Interval period, Purpose purpose = Purpose::print);

/// --pi and --cost-code.
std::vector<Option> payer_options();
/// The input options, and the files of the tables of money.
OptionGroup money_input_options();
/// `own`, and the filters and the output and input options of a command about invoices.
std::vector<OptionGroup> with_invoice_options(std::vector<OptionGroup> own, OptionGroup output);

/// True unless --pi or --cost-code rules the payer out.
bool keeps_payer(const Arguments& args, const Payer& payer);
/// Warns of the values of those options that none of the payers has.
void report_unseen_payers(Context& context, const std::vector<Payer>& payers);
/// Both, for an invoice's lines.
void filter_by_payer(Context& context, std::vector<InvoiceLine>& lines);

/// The first operand that can be read only once.
std::optional<std::string> stream_among_inputs(const Arguments& args);
/// Reads the operands and --source.
HistoryReader reader_of(const Context& context);

/// From files or sources, the period's lines. From the ledger, a closed month's frozen lines, or an open one's with
/// the adjustments that it carries.
Invoice invoice_for(Context& context, Interval period, Purpose purpose = Purpose::print);

/// The lines as text, in the layout and the format that the options ask for. `format` is that of the ledger which
/// froze them.
std::string in_layout(const Context& context, std::vector<InvoiceLine> lines, const Terms& terms, Instant generated,
                      std::int64_t format = Ledger::present_format);

}  // namespace gpuacct::cmd
