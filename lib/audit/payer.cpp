#include <algorithm>
#include <map>

#include <unordered_map>
#include "gpuacct/base/text.h"
#include "gpuacct/base/time.h"
#include "tests.h"

namespace gpuacct::audit {
namespace {

/// What one project owes.
struct Debt {
  Fraction amount;
  Fraction with_payer;
  IntervalSet lapsed;         ///< The time after its payer's entry has ended.
  IntervalSet unfunded_time;  ///< The part of `lapsed` for which it is charged.
  Fraction unfunded;          ///< What that part costs.
};

void add_unfunded(const Cluster& cluster, const PricingBasis& basis, std::map<Symbol, Debt>& debts) {
  std::unordered_map<Symbol, Debt*> lapsed;
  for (auto& [project, debt] : debts) {
    debt.lapsed = basis.terms.projects.lapsed(cluster.name, project);
    if (debt.lapsed.overlap(basis.period) > 0) lapsed[project] = &debt;
  }
  if (lapsed.empty()) return;
  Charges charges(cluster, basis.terms, [&](const Charge& charge) {
    if (charge.quote.rate == nullptr || !charge.relief.billable) return;
    const Fraction cost = to_hours(charge.units.count * charge.billed()) * charge.quote.rate->price.per_hour *
                          (1 - charge.relief.discount);
    Debt& debt = *lapsed.at(charge.usage->project);
    if (cost > 0) debt.unfunded_time.add(charge.when);
    debt.unfunded += cost;
  });
  Filter everything;
  for (const Usage& usage : cluster.history.usage) {
    const auto debt = lapsed.find(usage.project);
    if (debt == lapsed.end()) continue;
    for (const Interval when : debt->second->lapsed.inside(basis.period)) charges.visit(usage, when, everything);
  }
}

AuditRow debt_row(const Cluster& cluster, const PricingBasis& basis, Symbol project, const Debt& debt,
                  bool has_payers) {
  const Terms& terms = basis.terms;
  AuditRow row;
  row.test = AuditTest::payer;
  row.subject = project.str();
  row.project = project;
  row.ours = debt.amount;
  row.theirs = debt.with_payer;
  row.unit = terms.currency;
  row.witness = "the projects table";
  row.time = debt.unfunded_time;
  const Fraction unfunded = debt.unfunded.rounded(2);
  if (!row.time.empty()) {
    row.theirs = std::max<Fraction>(0, debt.amount - unfunded);
    row.verdict = Verdict::differs;
    row.note = fmt::format(
        "the payer of {} ran out at {}, and it used {} {} since; add an entry for that time to the "
        "projects table",
        project.str(), rfc3339(debt.lapsed.inside({.end = row.time.extent().start + 1}).back().start),
        unfunded.decimal(2, 2), terms.currency);
  } else if (debt.with_payer != debt.amount) {
    row.verdict = Verdict::no_witness;
    row.theirs.reset();
    row.witness.clear();
    row.note = "name each project's 'pi', 'institution' or 'cost_code' in the projects table";
    if (!has_payers) return row;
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
  add_unfunded(cluster, basis, debts);
  for (const auto& [project, debt] : debts) rows.push_back(debt_row(cluster, basis, project, debt, has_payers));
}

}  // namespace gpuacct::audit
