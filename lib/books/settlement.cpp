#include "settlement.h"

#include <algorithm>
#include <tuple>

#include "gpuacct/base/text.h"

namespace gpuacct {

namespace {

bool may_draw(const Invoice& invoice, const Config& config, Interval period) {
  return std::ranges::any_of(config.accounts.credits, [&](const Credit& credit) {
    const auto is_its = [&](const InvoiceLine& line) { return credit.holders.of(line).has_value(); };
    return credit.when.overlaps(period) && std::ranges::any_of(invoice.lines, is_its);
  });
}

/// Says that fees and credits are left out. That is only a warning for the cost of some hardware and for `explain`, but
/// it makes an invoice incomplete.
void report_left_out(const Invoice& invoice, const Config& config, const InvoiceQuestion& question,
                     bool is_of_hardware) {
  const auto is_due = [&](const OneOff& charge) {
    return charge.month.overlaps(question.period) && question.filter.keeps_project(charge.project);
  };
  if (std::ranges::none_of(config.accounts.charges, is_due) && !may_draw(invoice, config, question.period)) return;
  if (is_of_hardware) {
    question.notes.warn({"charges-and-credits-left-out"},
                        "one-off charges and credits are for no product or node, so they are left out");
    return;
  }
  question.notes.add(
      question.purpose == InvoiceQuestion::Purpose::explain ? Notes::Level::warning : Notes::Level::incomplete,
      {"charges-and-credits-left-out"},
      "one-off charges and credits are for whole months, so they are left out; ask for one --month, or add up closed "
      "ones with --billed");
}

}  // namespace

void settle(Invoice& invoice, Months& months, const Config& config, const InvoiceQuestion& question) {
  const Filter::Values& filter = question.filter.values();
  if (question.purpose == InvoiceQuestion::Purpose::audit) return;
  const bool is_of_hardware = !filter.products.empty() || !filter.nodes.empty();
  if (is_of_hardware || month_name(question.period, config.terms.zone).empty())
    return report_left_out(invoice, config, question, is_of_hardware);
  std::optional<PricedMonth> whole;
  if (!question.filter.empty()) whole = months.price(question.period);
  std::vector<InvoiceLine> added = Accounts(config.accounts, config.terms, months)
                                       .settle(question.period, whole ? whole->basis : invoice.basis,
                                               whole ? whole->lines : invoice.lines, question.notes);
  filter_lines(added, invoice.renamed, question.filter);
  if (whole && whole->notes.is_incomplete() && !question.notes.is_incomplete() &&
      may_draw(invoice, config, question.period)) {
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

bool may_change_what_was_settled(Books& books, Interval month) {
  Notes unused;
  Instant first = month.start;
  for (const InvoiceLine& line : books.adjustments_on(month, unused)) first = std::min(first, line.used.start);
  return std::ranges::any_of(books.closed_months(), [&](const Closing* closing) {
    return closing->period.end > first && (!books.frozen_config(*closing).accounts.credits.empty() ||
                                           !books.adjusted_config(*closing).accounts.charges.empty());
  });
}

void report_charges_gone(const std::vector<OneOff>& billed, std::vector<OneOff> present, const std::string& month,
                         Notes& notes) {
  for (const OneOff& charge : billed) {
    const bool is_fee = charge.refund.empty();
    if (is_fee && charge.amount.is_zero()) continue;
    const auto same = std::ranges::find_if(present, [&](const OneOff& each) {
      return is_same_name(each.project, charge.project) && each.item == charge.item && each.refund == charge.refund;
    });
    if (same != present.end()) {
      present.erase(same);
      continue;
    }
    notes.incomplete(
        {"charge-gone", month},
        "{} was billed with the {} {} of {}, which is no longer in the table; put it back, and to undo it, {}", month,
        is_fee ? "charge" : "refund of", quote((is_fee ? charge.item : charge.refund).str()), charge.project.str(),
        is_fee ? "give it the amount 0" : "add a charge of that amount");
  }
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
    if (is_new) entry->second = charges_in(books.adjusted_config(*closing).accounts, charge.month);
    std::vector<OneOff>& billed = entry->second;
    const auto same =
        std::ranges::find_if(billed, [&](const OneOff& each) { return substance(each) == substance(charge); });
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
