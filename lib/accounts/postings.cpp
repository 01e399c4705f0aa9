#include "gpuacct/accounts/postings.h"

#include <array>
#include <utility>

#include "gpuacct/base/names.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

Symbol account_of_payer(const InvoiceLine& line) {
  // A PI is one payer in any letter case, as for credits and statements.
  for (const Symbol name : {line.payer.cost_code, Symbol(lower(line.payer.pi.str())), line.payer.institution}) {
    if (!name.empty()) return Symbol("receivable:" + name.str());
  }
  return Symbol("receivable:" + line.project.str());
}

Symbol other_account(const InvoiceLine& line) {
  constexpr std::array revenue{"usage", "discounts", "not-billable", "fees", "refunds"};
  return Symbol(line.is_of_credit() ? "credits:" + line.item.str() : "revenue:" + name_in(revenue, line.kind));
}

}  // namespace

void post(std::vector<InvoiceLine>& lines) {
  for (InvoiceLine& line : lines) {
    if (!line.posting.debit.empty()) continue;
    line.posting = {account_of_payer(line), other_account(line)};
    if (line.cost && line.cost->is_negative()) std::swap(line.posting.debit, line.posting.credit);
  }
}

InvoiceLine amount_line(const InvoiceLine& like, LineKind kind, Interval month, Symbol item, const Money& cost) {
  InvoiceLine line;
  line.period = line.used = line.charged = month;
  line.cluster = like.cluster;
  line.platform = like.platform;
  line.project = like.project;
  line.payer = like.payer;
  line.currency = like.currency;
  line.kind = kind;
  line.item = item;
  line.gpu_hours = 0;
  line.cost = cost;
  return line;
}

}  // namespace gpuacct
