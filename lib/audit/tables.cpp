#include <map>

#include "gpuacct/billing/unmatched.h"
#include "tests.h"

/// The part of the test `unread` that is about the operator's own tables.
namespace gpuacct::audit {
namespace {

/// What each project of each cluster owes. Usage without a rate is left out; it is incomplete anyway.
std::map<std::pair<Symbol, Symbol>, Fraction> amounts_of(const std::vector<InvoiceLine>& lines) {
  std::map<std::pair<Symbol, Symbol>, Fraction> amounts;
  for (const InvoiceLine& line : lines) amounts[{line.cluster, line.project}] += line.owed().value_or(0);
  return amounts;
}

Fraction sum_of(const std::map<std::pair<Symbol, Symbol>, Fraction>& amounts) {
  Fraction sum;
  for (const auto& [key, amount] : amounts) sum += amount;
  return sum;
}

}  // namespace

void test_tables(const PricingBasis& basis, const std::vector<InvoiceLine>& lines, Filter filter, bool has_all_clusters,
                 Audit& rows) {
  const std::vector<Typo> typos = find_typos(basis.terms, basis.clusters, basis.period, has_all_clusters);
  if (typos.empty()) return;
  const auto billed = amounts_of(lines);
  const Fraction total = sum_of(billed);
  for (const Typo& typo : typos) {
    AuditRow& row = rows.emplace_back();
    row.test = AuditTest::unread;
    row.subject = typo.name;
    row.witness = typo.origin;
    row.note = fmt::format("{}: {}", typo.origin, typo.text);
    row.caution = Notes::Level::warning;
    if (!typo.correct) continue;
    Terms meant = basis.terms;
    typo.correct(meant);
    Notes unused;
    const auto corrected = amounts_of(make_invoice(basis.clusters, basis.period, meant, filter, unused));
    row.ours = total;
    row.theirs = sum_of(corrected);
    row.unit = basis.terms.currency;
    if (billed == corrected) continue;
    row.verdict = Verdict::differs;
    row.caution.reset();
    row.note += fmt::format(
        "{} total would then be {} {}, not {}; correct the entry, or list it in "
        "accepted_differences",
        typo.text.ends_with('?') ? " The" : "; the", row.theirs->decimal(2, 2), row.unit, row.ours->decimal(2, 2));
  }
}

}  // namespace gpuacct::audit
