#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/billing/coverage.h"
#include "gpuacct/billing/unmatched.h"
#include "gpuacct/books/books.h"
#include "gpuacct/books/preparation.h"
#include "gpuacct/catalogue/catalogue.h"
#include "gpuacct/ledger/history.h"

namespace gpuacct {
namespace {

/// Tables from before a cluster was renamed know it by the name that it had then.
Symbol name_in(const Terms& tables, Symbol cluster, const std::map<Symbol, Symbol>& renamed,
               const std::vector<InvoiceLine>& billed) {
  const auto named = clusters_named(tables, Interval());
  const auto is_in_tables = [&](Symbol name) { return named.contains(name); };
  std::vector<Symbol> names{cluster};
  for (const auto& [former, present] : renamed) {
    if (present != cluster) continue;
    if (tables.renamed.contains(former)) return tables.renamed.at(former);
    names.push_back(former);
  }
  if (const auto found = std::ranges::find_if(names, is_in_tables); found != names.end()) return *found;
  const auto line = std::ranges::find_first_of(billed, names, {}, &InvoiceLine::cluster);
  return line != billed.end() ? line->cluster : cluster;
}

}  // namespace

Config Books::thawed(const Closing& closing, const Pricing& pricing) {
  const FrozenFiles files = read_terms(ledger_, pricing.terms);
  return within(fmt::format("the tables frozen for {}", closing.month), [&] { return thaw(files); });
}

PricingBasis Books::basis_of(const Closing& closing, const Pricing& pricing, Config& config) {
  const catalogue::InUse catalogue(config.terms.catalogue);
  config.terms.split_by = closing.split_by;
  std::vector<Cluster> clusters =
      load_history(batches(), closing.period, {config_.terms.gap_tolerance, pricing.names_until}, pricing.mark);
  const std::vector<InvoiceLine> billed = lines_of(ledger_, closing);
  // Today's accepted gaps and differences apply too: they change no price, and may be about late data.
  std::vector<Outage> accepted = config_.terms.accepted_gaps;
  std::vector<AcceptedDifference> differences = config_.terms.accepted_differences;
  for (Cluster& cluster : clusters) {
    const Symbol former = name_in(config.terms, cluster.name, renamed(), billed);
    for (Outage& gap : accepted) {
      if (gap.cluster == cluster.name) gap.cluster = former;
    }
    for (AcceptedDifference& entry : differences) {
      if (entry.cluster == cluster.name) entry.cluster = former;
    }
    cluster.name = former;
  }
  std::ranges::move(accepted, std::back_inserter(config.terms.accepted_gaps));
  std::ranges::move(differences, std::back_inserter(config.terms.accepted_differences));

  Notes notes;
  drop_unbilled_doubts(clusters, config.terms);
  apply_site_tables(config, clusters, {Topic::history}, closing.period, notes);
  // Without ColdFront's names for the projects, every line of the month would seem to have changed.
  if (notes.is_incomplete()) fail("{}", notes.why_incomplete());
  PricingBasis basis;
  basis.period = closing.period;
  basis.terms = config.terms;
  basis.clusters = std::move(clusters);
  return basis;
}

PricingBasis Books::basis_of(const Closing& closing, const Pricing& pricing) {
  Config config = thawed(closing, pricing);
  return basis_of(closing, pricing, config);
}

}  // namespace gpuacct
