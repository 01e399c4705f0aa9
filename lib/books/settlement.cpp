#include "settlement.h"

#include <algorithm>
#include <tuple>

namespace gpuacct {

void settle(Invoice& invoice, Months& months, const Config& config, const InvoiceQuestion& question) {
  const Filter::Values& filter = question.filter.values();
  if (question.purpose == InvoiceQuestion::Purpose::audit) return;
  if (month_name(question.period, config.terms.zone).empty() || !filter.products.empty() || !filter.nodes.empty()) {
    question.notes.warn(
        {"charges-and-credits-left-out"},
        "one-off charges and credits are for whole months, and for no product or node, so they are left out");
    return;
  }
  std::optional<PricedMonth> whole;
  if (!question.filter.empty()) whole = months.price(question.period);
  std::vector<InvoiceLine> added = Accounts(config.accounts, config.terms, months)
                                       .settle(question.period, whole ? whole->basis : invoice.basis,
                                               whole ? whole->lines : invoice.lines, question.notes);
  filter_lines(added, invoice.renamed, question.filter);
  const auto may_draw = [&](const InvoiceLine& line) {
    return std::ranges::any_of(config.accounts.credits, [&](const Credit& credit) {
      return credit.when.overlaps(question.period) && credit.holders.of(line);
    });
  };
  if (whole && whole->notes.is_incomplete() && !question.notes.is_incomplete() &&
      std::ranges::any_of(invoice.lines, may_draw)) {
    question.notes.incomplete({"credits-incomplete"},
                              "the credits depend on the rest of the month, which is incomplete: {}",
                              whole->notes.why_incomplete());
  }
  if (added.empty()) return;
  std::ranges::move(added, std::back_inserter(invoice.lines));
  std::ranges::stable_sort(invoice.lines, {}, [](const InvoiceLine& line) {
    return std::tuple(line.cluster.empty(), line.cluster, line.project);
  });
}

void warn_of_charges_too_late(Books& books, const Config& config, const std::string& month, Notes& notes) {
  const auto substance = [](const OneOff& each) {
    return std::tie(each.project, each.cluster, each.item, each.amount, each.refund);
  };
  std::map<const Closing*, std::vector<OneOff>> frozen;
  for (const OneOff& charge : config.accounts.charges) {
    const std::string name = month_name(charge.month, config.terms.zone);
    const Closing* const closing = books.closing(name);
    if (closing == nullptr || books.next_open(*closing) != month) continue;
    const auto [entry, is_new] = frozen.try_emplace(closing);
    if (is_new) entry->second = books.adjusted_config(*closing).accounts.charges;
    std::vector<OneOff>& billed = entry->second;
    const auto same = std::ranges::find_if(billed, [&](const OneOff& each) {
      return each.month.clip(charge.month).length() > 7 * day && substance(each) == substance(charge);
    });
    if (same != billed.end()) {
      billed.erase(same);
      continue;
    }
    notes.warn({"charge-for-closed-month", charge.origin},
               "{0}: {1} was closed without this charge, so it is not billed; give it an open month, or run 'gpuacct "
               "invoice --month {1} --adjust --book'",
               charge.origin, name);
  }
}

}  // namespace gpuacct
