#include <algorithm>
#include <span>

#include "gpuacct/accounts/postings.h"
#include "gpuacct/base/text.h"
#include "steps.h"

namespace gpuacct::accounts {
namespace {

/// The cluster that the entry names, else the only one on which the project has usage or an entry, else the only one
/// there is. Otherwise the line has none.
InvoiceLine place_of(const OneOff& fee, const Bill& bill) {
  InvoiceLine place;
  place.project = fee.project;
  place.currency = bill.basis.terms.currency;
  std::set<Symbol> homes;
  for (const std::size_t index : bill.line_names().named(fee.project)) {
    const InvoiceLine& line = bill.lines[index];
    if (!accrues(line) || (!fee.cluster.empty() && line.cluster != fee.cluster)) continue;
    homes.insert(line.cluster);
    place.project = line.project;
  }
  for (const std::size_t index :
       homes.empty() ? bill.entry_names().named(fee.project) : std::span<const std::size_t>()) {
    const ProjectEntry& entry = bill.basis.terms.projects.entries()[index];
    place.project = entry.project;
    if (!entry.cluster.empty() && entry.when.overlaps(bill.month)) homes.insert(entry.cluster);
  }
  if (!fee.cluster.empty()) homes = {fee.cluster};
  for (const Cluster& cluster : bill.basis.clusters) {
    if (homes.empty() ? bill.basis.clusters.size() > 1 : homes != std::set{cluster.name}) continue;
    place.cluster = cluster.name;
    place.platform = cluster.platform;
  }
  return place;
}

/// The project's last payer in the month. If it had none, its liability at the month's end.
Liability liability_for(const InvoiceLine& place, const Bill& bill) {
  const ProjectTable& table = bill.basis.terms.projects;
  const Liability last = table.liability(place.cluster, place.project, bill.month.end - 1);
  for (Liability each = last;; each = table.liability(place.cluster, place.project, each.holds.start - 1)) {
    if (each.payer.is_named()) return each;
    if (each.holds.start <= bill.month.start) return last;
  }
}

void check_payer(const OneOff& fee, const InvoiceLine& place, const Bill& bill) {
  const bool is_known = check_name(fee.origin, fee.project, nullptr, bill);
  if (!fee.cluster.empty() && place.cluster.empty()) {
    bill.notes.incomplete({"entry-matches-nothing", fee.origin},
                          "{}: the cluster {} is not in the input; correct it, or give its history too", fee.origin,
                          quote(fee.cluster.str()));
  }
  if (place.payer.is_named()) return;
  const auto has_payer = [&](const NameIndex& names, const auto& all) {
    return std::ranges::any_of(names.named(fee.project),
                               [&](std::size_t index) { return all[index].payer.is_named(); });
  };
  if (has_payer(bill.line_names(), bill.lines) || has_payer(bill.entry_names(), bill.basis.terms.projects.entries())) {
    bill.notes.incomplete({"charge-without-payer", fee.origin},
                          "{}: {} has payers, and none for this charge; give the charge its 'cluster', or the project "
                          "a payer in that month",
                          fee.origin, quote(fee.project.str()));
  } else if (!is_known && !bill.notes.is_incomplete()) {
    bill.notes.warn({"entry-matches-nothing", fee.origin},
                    "{}: the project {} has no usage and no entry in the projects table; it is charged all the same",
                    fee.origin, quote(fee.project.str()));
  }
}

}  // namespace

Lines fees(const Bill& bill) {
  Lines lines;
  for (const OneOff& fee : bill.accounts.tables().charges) {
    if (!fee.refund.empty() || fee.month != bill.month) continue;
    InvoiceLine place = place_of(fee, bill);
    const Liability liability = liability_for(place, bill);
    place.payer = liability.payer;
    check_payer(fee, place, bill);
    InvoiceLine whole = amount_line(place, LineKind::fee, bill.month, fee.item, fee.amount);
    whole.charged = bill.month.clip(liability.holds);
    whole.note = fee.reason;
    whole.source = fee.origin;
    std::ranges::move(shares_of(whole, stakes_of(liability.payer, liability.stakes)), std::back_inserter(lines));
  }
  return lines;
}

}  // namespace gpuacct::accounts
