#include <algorithm>

#include "gpuacct/base/text.h"
#include "steps.h"

/// Works out the date on which a credit begins for each of its holders.
namespace gpuacct::accounts {
namespace {

bool is_a_charge(const InvoiceLine& line) { return line.kind != LineKind::refund && line.owed().value_or(1) > 0; }

/// The earliest `first_invoice` of each holder, from its own entries and from those of the projects that it pays for.
std::map<Symbol, Instant> stated_first_invoices(const Credit& credit, const Bill& bill) {
  std::map<Symbol, Instant> stated;
  for (const ProjectEntry& entry : bill.invoice().basis.terms.projects.entries()) {
    if (!entry.first_invoice) continue;
    const auto add = [&](const std::optional<Symbol>& holder) {
      if (!holder) return;
      Instant& first = stated.try_emplace(*holder, *entry.first_invoice).first->second;
      first = std::min(first, *entry.first_invoice);
    };
    add(credit.holders.of(entry.project, entry.payer));
    for (const InvoiceLine& line : bill.lines) {
      const bool is_its_payer = entry.payer.pi.empty() || is_same_name(entry.payer.pi, line.payer.pi);
      if (is_its_payer && is_same_name(line.project, entry.project)) add(credit.holders.of(line));
    }
  }
  return stated;
}

struct FirstSeen {
  Instant month;
  bool is_new = false;  ///< Their clusters have a whole earlier month without a charge of theirs.
  std::string gap;      ///< A month between those two that lacks data.
};

/// Who had the charge. A line from before its project had payers counts for the project's present payers.
std::set<Symbol> holders_then(const Credit& credit, const InvoiceLine& line,
                              const std::map<Symbol, std::set<Payer>>& payers) {
  if (const auto holder = credit.holders.of(line)) return {*holder};
  std::set<Symbol> holders;
  if (!payers.contains(line.project)) return holders;
  for (Payer payer : payers.at(line.project)) {
    for (const auto field : {&Payer::pi, &Payer::institution, &Payer::cost_code}) {
      if (!(line.payer.*field).empty()) payer.*field = line.payer.*field;
    }
    if (const auto holder = credit.holders.of(line.project, payer)) holders.insert(*holder);
  }
  return holders;
}

Instant start_of_records(const Bill& bill) {
  return std::min(bill.accounts.source().first_instant(), bill.month.start);
}

/// Each month's net charges. A corrected charge counts for the payer that it was corrected to.
LinesByMonth charges_so_far(const Bill& bill) {
  LinesByMonth charges = lines_by_month(bill, start_of_records(bill));
  const Renamed renamed = bill.accounts.source().renamed();
  for (auto& [month, lines] : charges) lines = net_charges(lines, renamed);
  return charges;
}

/// A charge from before the holder's first that may have been theirs under another name, or null.
const InvoiceLine* charge_under_former_name(const LinesByMonth& charges, Instant first, const Credit& credit,
                                            Symbol holder, const Bill& bill) {
  for (const auto& [month, lines] : charges) {
    if (month.start >= first) break;
    for (const InvoiceLine& line : lines) {
      if (is_a_charge(line) && may_be_under_former_name(line, credit, holder, bill)) return &line;
    }
  }
  return nullptr;
}

std::map<Symbol, FirstSeen> first_seen(const Credit& credit, LinesByMonth& charges, const Bill& bill) {
  MonthSource& source = bill.accounts.source();
  const Instant start = start_of_records(bill);
  std::map<Symbol, std::set<Payer>> payers;
  for (const InvoiceLine& line : bill.lines) payers[line.project].insert(line.payer);
  std::map<Symbol, FirstSeen> seen;
  // Clusters with a whole month of history so far. Only their users can be known to be new.
  std::set<Symbol> known_clusters;
  std::string gap;
  const auto look_at = [&](Interval month, const Lines& lines) {
    for (const InvoiceLine& line : lines) {
      if (!is_a_charge(line)) continue;
      const bool is_new = line.cluster.empty() ? !known_clusters.empty() : known_clusters.contains(line.cluster);
      for (const Symbol holder : holders_then(credit, line, payers)) {
        FirstSeen& first = seen.try_emplace(holder, FirstSeen{month.start, is_new, gap}).first->second;
        if (first.month == month.start && !is_new) first.is_new = false;
      }
    }
  };
  for (const SettledMonth* month : bill.accounts.months(start, bill.month)) {
    look_at(month->period, charges[month->period]);
    if (!known_clusters.empty() && month->has_gap) gap = bill.accounts.name_of(month->period);
    // An accepted gap before the ledger began is still no evidence that the holder had no charges.
    if (month->has_gap || (source.has_all_records() && start > month->period.start + day)) continue;
    for (const InvoiceLine& line : charges[month->period]) known_clusters.insert(line.cluster);
  }
  look_at(bill.month, charges[bill.month]);
  return seen;
}

Interval dates_from(Instant first, const Credit& credit, const TimeZone& zone) {
  return credit.when.clip({first, credit.months ? months_after(first, *credit.months, zone) : distant_future});
}

}  // namespace

std::map<Symbol, Interval> dates_of_holders(const Credit& credit, const Bill& bill, const std::set<Symbol>& holders) {
  std::map<Symbol, Interval> dates;
  if (!credit.from_first_invoice) {
    for (const Symbol holder : holders) dates[holder] = credit.when;
    return dates;
  }
  const TimeZone& zone = bill.accounts.terms().zone;
  const std::map<Symbol, Instant> stated = stated_first_invoices(credit, bill);
  LinesByMonth charges;
  std::optional<std::map<Symbol, FirstSeen>> seen;
  std::vector<std::string> there_before;
  for (const Symbol holder : holders) {
    if (stated.contains(holder)) {
      dates[holder] = dates_from(stated.at(holder), credit, zone);
      continue;
    }
    if (!seen) {
      charges = charges_so_far(bill);
      seen = first_seen(credit, charges, bill);
    }
    const auto first = seen->find(holder);
    if (first == seen->end() || !dates_from(first->second.month, credit, zone).overlaps(bill.month)) continue;
    if (!first->second.is_new) {
      there_before.push_back(holder.str());
    } else if (const auto* line = charge_under_former_name(charges, first->second.month, credit, holder, bill)) {
      report_former_name(*line, credit, holder, bill);
    } else if (first->second.gap.empty()) {
      dates[holder] = dates_from(first->second.month, credit, zone);
    } else {
      bill.notes.incomplete({"first-invoice-unknown", credit.origin},
                            "{}: {} may have had a first invoice for {}, which lacks data; collect that month, or "
                            "state 'first_invoice' in the projects table",
                            credit.origin, holder.str(), first->second.gap);
    }
  }
  if (there_before.empty()) return dates;
  if (bill.accounts.source().has_all_records()) {
    bill.notes.note({"not-a-first-invoice", credit.origin},
                    "{}: the credit {} is not for {}, already there when the ledger began; if they were new, state "
                    "'first_invoice' in the projects table",
                    credit.origin, quote(credit.name.str()), abridged(there_before));
  } else {
    bill.notes.incomplete({"first-invoice-unknown", credit.origin},
                          "{}: the input does not show when {} had a first invoice, so the credit {} is left out; give "
                          "earlier months, or state 'first_invoice' in the projects table",
                          credit.origin, abridged(there_before), quote(credit.name.str()));
  }
  return dates;
}

}  // namespace gpuacct::accounts
