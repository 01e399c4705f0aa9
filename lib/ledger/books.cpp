#include "gpuacct/ledger/books.h"

#include <algorithm>
#include <ranges>

#include "gpuacct/base/error.h"
#include "gpuacct/ledger/history.h"

namespace gpuacct {
namespace {

FrozenFiles files_of(const Config& config) { return {config.path, config.tables, config.contents}; }

std::vector<InvoiceLine> as_adjustments(std::vector<InvoiceLine> lines, const Closing& closing) {
  for (InvoiceLine& line : lines) {
    line.kind = LineKind::adjustment;
    line.adjusts = closing.month;
    line.note = fmt::format("adjustment to {}{}", closing.month, line.rate ? "" : "; " + line.note);
  }
  return lines;
}

}  // namespace

Books::Books(Ledger& ledger, const Config& config, Prepare prepare)
    : ledger_(ledger), config_(config), prepare_(std::move(prepare)), closings_(closed_months(ledger)) {}

const Closing* Books::closing(std::string_view month) const {
  const auto found = std::ranges::find(closings_, month, &Closing::month);
  return found == closings_.end() ? nullptr : &*found;
}

Config Books::thaw(const Closing& closing, std::int64_t terms) {
  const FrozenFiles frozen = frozen_files(ledger_, terms);
  const auto open = [&](const std::string& path) {
    if (!frozen.contents.contains(path)) fail("the ledger has no copy of it");
    return TextFile::from_bytes(frozen.contents.at(path));
  };
  Notes given_at_the_time;
  Config config = within(fmt::format("the tables frozen for {}", closing.month),
                         [&] { return load_config({frozen.config, frozen.tables, open}, given_at_the_time); });
  config.terms.split_by = closing.split_by;
  return config;
}

Books::Past Books::past(const Closing& closing, Config config) {
  Past month{std::move(config), load_history(ledger_, closing.period, config_.terms)};
  // Tables from before a cluster was renamed know it by the name that it had then.
  for (const InvoiceLine& line : lines_of(ledger_, closing)) {
    const auto renamed = config_.terms.renamed.find(line.cluster);
    if (renamed == config_.terms.renamed.end() || month.config.terms.renamed.contains(line.cluster)) continue;
    const auto cluster = std::ranges::find(month.clusters, renamed->second, &Cluster::name);
    if (cluster != month.clusters.end()) cluster->name = line.cluster;
  }
  prepare_(month.config, month.clusters, closing.period);
  return month;
}

std::vector<InvoiceLine> Books::owed(const Closing& closing, Config config, Notes& notes) {
  config.terms.split_by = closing.split_by;
  const Past month = past(closing, std::move(config));
  Filter everything;
  Notes own;
  std::vector<InvoiceLine> lines = make_invoice(month.clusters, closing.period, month.config.terms, everything, own);
  if (own.is_incomplete()) {
    notes.incomplete("{0}: {1}, and then run 'gpuacct invoice --adjust {0} --book'", closing.month,
                     own.why_incomplete());
  }
  return lines;
}

/// Those with no open month between them and `period`. Months may be some hours apart if the time zone was changed.
std::vector<const Closing*> Books::closed_before(Interval period) const {
  std::vector<const Closing*> run;
  for (const Closing& earlier : std::views::reverse(closings_)) {
    if (earlier.period.start >= period.start - day) continue;
    if (earlier.period.end < period.start - 2 * day) break;
    run.insert(run.begin(), &earlier);
    period = earlier.period;
  }
  return run;
}

std::vector<InvoiceLine> Books::adjustments_on(Interval period, Notes& notes) {
  std::vector<InvoiceLine> lines;
  for (const Closing* month : closed_before(period)) {
    if (month->settled == usage_digest(ledger_, month->period)) continue;
    std::vector<InvoiceLine> billed = lines_of(ledger_, *month);
    std::erase_if(billed, [](const InvoiceLine& line) { return !line.adjusts.empty(); });
    std::ranges::move(adjustments_to(ledger_, *month), std::back_inserter(billed));
    const std::vector<InvoiceLine> due = owed(*month, thaw(*month, month->terms_in_force), notes);
    std::ranges::move(as_adjustments(difference(due, billed, config_.terms.renamed), *month),
                      std::back_inserter(lines));
  }
  for (InvoiceLine& line : lines) line.period = period;
  return lines;
}

std::vector<InvoiceLine> Books::repricing(const Closing& closing, Notes& notes) {
  Notes of_old_tables;
  const std::vector<InvoiceLine> before = owed(closing, thaw(closing, closing.terms_in_force), of_old_tables);
  return as_adjustments(difference(owed(closing, config_, notes), before, config_.terms.renamed), closing);
}

void Books::close(const std::string& month, Interval period, const std::vector<InvoiceLine>& lines, Instant now) {
  for (const Closing& other : closings_) {
    const Seconds apart = std::max(other.period.start - period.end, period.start - other.period.end);
    if (apart == 0 || apart > 2 * day) continue;
    fail(
        "{} does not meet {}, which was closed in another time zone, so some hours would be billed twice or never; "
        "set 'timezone' as it was",
        month, other.month);
  }
  for (const Closing* earlier : closed_before(period)) record_settled(ledger_, *earlier);
  record_closing(ledger_, {.month = month, .period = period, .closed_at = now, .split_by = config_.terms.split_by},
                 files_of(config_), lines);
}

void Books::reprice(const Closing& closing, Instant now) { record_repricing(ledger_, closing, files_of(config_), now); }

void Books::reopen(const std::string& month, Instant now) {
  if (closing(month) == nullptr) fail("{} is not closed, so it cannot be reopened", month);
  if (closings_.back().month != month)
    fail("only the latest closed month can be reopened, and that is {}", closings_.back().month);
  record_reopening(ledger_, closings_.back(), now);
}

}  // namespace gpuacct
