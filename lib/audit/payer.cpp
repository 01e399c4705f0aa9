#include <algorithm>
#include <map>

#include "gpuacct/base/text.h"
#include "gpuacct/base/time.h"
#include "tests.h"

namespace gpuacct::audit {
namespace {

/// What one project owes.
struct Debt {
  Fraction amount;
  Fraction with_payer;
};

/// What it is charged for in the time after its payer's dates have run out.
Fraction cost_in(const Cluster& cluster, Symbol project, const Terms& terms, const IntervalSet& lapsed,
                 IntervalSet& time) {
  Fraction cost;
  Filter own({.projects = {project.str()}});
  for (const Interval period : lapsed.intervals()) {
    each_charge(cluster, period, terms, own, [&](const Charge& charge) {
      if (charge.quote.rate == nullptr || !charge.relief.billable) return;
      const Fraction part = to_hours(charge.units.count * charge.billed()) * charge.quote.rate->price.per_hour *
                            (1 - charge.relief.discount);
      if (part > 0) time.add(charge.when);
      cost += part;
    });
  }
  return cost.rounded(2);
}

AuditRow row_of(const Cluster& cluster, const PricingBasis& basis, Symbol project, const Debt& debt) {
  const Terms& terms = basis.terms;
  AuditRow row;
  row.test = AuditTest::payer;
  row.subject = project.str();
  row.project = project;
  row.ours = debt.amount;
  row.theirs = debt.with_payer;
  row.unit = terms.currency;
  row.witness = "the projects table";
  const IntervalSet lapsed = terms.projects.lapsed(cluster.name, project);
  const Fraction unfunded = cost_in(cluster, project, terms, lapsed.intersection(IntervalSet(basis.period)), row.time);
  if (!row.time.empty()) {
    row.theirs = std::max<Fraction>(0, debt.amount - unfunded);
    row.verdict = Verdict::differs;
    row.note = fmt::format(
        "the payer of {} ran out at {}, and it used {} {} since; add an entry for that time to the "
        "projects table",
        project.str(), rfc3339(lapsed.inside({.end = row.time.extent().start + 1}).back().start),
        unfunded.decimal(2, 2), terms.currency);
  } else if (debt.with_payer != debt.amount) {
    row.verdict = Verdict::no_witness;
    row.note = fmt::format("nothing names a payer for {} {} of {}; add it to the projects table",
                           (debt.amount - debt.with_payer).decimal(2, 2), terms.currency, project.str());
    if (terms.projects.entries_of(cluster.name, project).empty() || !debt.with_payer.is_zero())
      row.caution = Notes::Level::warning;
  }
  return row;
}

}  // namespace

void test_payers(const Cluster& cluster, const PricingBasis& basis, const std::vector<InvoiceLine>& lines,
                 Audit& rows) {
  std::map<Symbol, Debt> debts;
  bool has_payers = basis.terms.projects.names_payers(cluster.name);
  for (const InvoiceLine& line : lines) {
    if (line.cluster != cluster.name || !line.cost) continue;
    Debt& debt = debts[line.project];
    debt.amount += line.cost->amount();
    if (line.payer.is_named()) debt.with_payer += line.cost->amount();
    has_payers = has_payers || line.payer.is_named();
  }
  std::erase_if(debts, [](const auto& debt) { return debt.second.amount.is_zero(); });
  if (!has_payers) {
    AuditRow row{.test = AuditTest::payer, .ours = 0, .unit = basis.terms.currency, .verdict = Verdict::no_witness};
    for (const auto& [project, debt] : debts) *row.ours += debt.amount;
    row.note = "name each project's 'pi', 'institution' or 'cost_code' in the projects table";
    return rows.push_back(row);
  }
  for (const auto& [project, debt] : debts) rows.push_back(row_of(cluster, basis, project, debt));
}

}  // namespace gpuacct::audit
