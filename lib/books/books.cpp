#include "gpuacct/books/books.h"

#include <algorithm>
#include <iterator>
#include <ranges>

#include "gpuacct/base/error.h"
#include "gpuacct/billing/unmatched.h"
#include "gpuacct/ledger/history.h"

namespace gpuacct {
namespace {

FrozenFiles files_of(const Config& config) { return {config.path, config.tables, config.contents}; }

/// A server tells today's payers, who do not take over what has been billed.
Config with_answer_of(Config config, const FrozenFiles& frozen) {
  if (config.coldfront && frozen.contents.contains(config.coldfront->url))
    config.contents[config.coldfront->url] = frozen.contents.at(config.coldfront->url);
  return config;
}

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

std::vector<InvoiceLine> as_adjustments(std::vector<InvoiceLine> lines, std::string_view cause,
                                        const Closing& closing) {
  for (InvoiceLine& line : lines) {
    line.kind = LineKind::adjustment;
    line.adjusts = closing.month;
    line.note = fmt::format("{} {}{}", cause, closing.month, line.rate ? "" : "; " + line.note);
  }
  return lines;
}

std::vector<InvoiceLine> as_corrections(std::vector<InvoiceLine> lines, const Closing& closing) {
  for (InvoiceLine& line : lines) line.repriced = true;
  return as_adjustments(std::move(lines), "correction of", closing);
}

/// What takes hours back is not more usage, but better knowledge of it.
std::vector<InvoiceLine> as_late(std::vector<InvoiceLine> lines, const Closing& closing) {
  for (InvoiceLine& line : lines) line.repriced = false;
  const bool only_adds = std::ranges::all_of(lines, [](const InvoiceLine& line) { return line.hours > 0; });
  return as_adjustments(std::move(lines), only_adds ? "late usage of" : "late data for", closing);
}

std::vector<InvoiceLine> owed(const Closing& closing, const PricingBasis& basis, Notes& notes) {
  Filter everything;
  Notes own;
  std::vector<InvoiceLine> lines = make_invoice(basis.clusters, basis.period, basis.terms, everything, own);
  if (own.is_incomplete()) {
    notes.incomplete({"adjustment-incomplete", closing.month},
                     "{0}: {1}, and then run 'gpuacct invoice --month {0} --adjust --book'", closing.month,
                     own.why_incomplete());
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

std::string Books::next_open(const Closing& closing) const {
  const TimeZone& zone = config_.terms.zone;
  for (Interval month = closing.period;;) {
    month = zone.month_of(month.end + 7 * day);  // Well inside it, should the time zone have been changed.
    std::string name = zone.format(month.start, "%Y-%m");
    if (this->closing(name) == nullptr) return name;
  }
}

Config Books::thaw(const Closing& closing, std::int64_t tables_id) {
  const FrozenFiles frozen = frozen_files(ledger_, tables_id);
  const auto open = [&](const std::string& path) {
    if (!frozen.contents.contains(path)) fail("the ledger has no copy of it");
    return TextFile::from_bytes(frozen.contents.at(path));
  };
  Notes given_at_the_time;
  Config config = within(fmt::format("the tables frozen for {}", closing.month),
                         [&] { return load_config({frozen.config, frozen.tables, open}, given_at_the_time); });
  return with_answer_of(std::move(config), frozen);
}

PricingBasis Books::basis(const Closing& closing, Config& config, std::optional<std::int64_t> tables_id) {
  config.terms.split_by = closing.split_by;
  std::vector<Cluster> clusters = load_history(ledger_, closing.period, config_.terms, tables_id);
  const std::vector<InvoiceLine> billed = lines_of(ledger_, closing);
  for (Cluster& cluster : clusters) cluster.name = name_in(config.terms, cluster.name, config_.terms.renamed, billed);
  prepare_(config, clusters, closing.period);
  return {closing.period, config.terms, std::move(clusters)};
}

PricingBasis Books::basis(const Closing& closing, std::int64_t tables_id) {
  Config config = thaw(closing, tables_id);
  return basis(closing, config, tables_id);
}

Books::Due Books::due(const Closing& closing, Notes& notes) {
  if (closing.settled == usage_digest(ledger_, closing.period)) return {};
  std::vector<InvoiceLine> billed = lines_of(ledger_, closing);
  std::erase_if(billed, [](const InvoiceLine& line) { return !line.adjusts.empty(); });
  std::ranges::move(adjustments_to(ledger_, closing), std::back_inserter(billed));
  const std::map<Symbol, Symbol>& renamed = config_.terms.renamed;
  const std::vector<InvoiceLine> present = owed(closing, in_force(closing), notes);
  Due due;
  if (closing.tables_id_in_force == closing.tables_id || !closing.settled.empty()) {
    due.late = as_late(difference(present, billed, renamed), closing);
    return due;
  }

  // The two causes can be told apart while all that was billed followed the first tables, if those price all of it.
  std::vector<InvoiceLine> before = billed;
  if (std::ranges::none_of(billed, &InvoiceLine::repriced)) {
    Notes of_first_tables;
    std::vector<InvoiceLine> first = owed(closing, as_closed(closing), of_first_tables);
    if (!of_first_tables.is_incomplete()) before = std::move(first);
  }
  due.late = as_late(difference(before, billed, renamed), closing);
  due.corrections = as_corrections(difference(present, before, renamed), closing);
  return due;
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
    Due owing = due(*month, notes);
    std::ranges::move(owing.late, std::back_inserter(lines));
    std::ranges::move(owing.corrections, std::back_inserter(lines));
  }
  for (InvoiceLine& line : lines) line.period = period;
  return lines;
}

std::vector<InvoiceLine> Books::late_lines(const Closing& closing) {
  Notes for_the_invoice;
  return due(closing, for_the_invoice).late;
}

Books::Repricing Books::work_out_repricing(const std::string& month, Notes& notes) {
  const Closing* const closed = closing(month);
  if (closed == nullptr) fail("{} is not closed, so its invoice already follows the present tables", month);
  Notes of_old_tables;
  const std::vector<InvoiceLine> before = owed(*closed, in_force(*closed), of_old_tables);
  Config config = with_answer_of(config_, frozen_files(ledger_, closed->tables_id_in_force));
  const PricingBasis present = basis(*closed, config, std::nullopt);
  report_typos(present.terms, present.clusters, present.period, notes);
  Repricing repricing;
  repricing.lines = as_corrections(difference(owed(*closed, present, notes), before, config_.terms.renamed), *closed);
  repricing.files = files_of(config);
  return repricing;
}

std::vector<InvoiceLine> Books::close(const std::string& month, Interval period, Instant now, const Notes& notes,
                                      const std::function<std::vector<InvoiceLine>()>& work_out) {
  if (period.end > now) fail("{} has not ended, so it cannot be closed", month);
  if (const Closing* const closed = closing(month))
    fail("{} is already closed, since {}; leave out --close to print it again", month, rfc3339(closed->closed_at));
  for (const Closing& other : closings_) {
    const Seconds apart = std::max(other.period.start - period.end, period.start - other.period.end);
    if (apart == 0 || apart > 2 * day) continue;
    fail(
        "{} does not meet {}, which was closed in another time zone, so some hours would be billed twice or never; "
        "set 'timezone' as it was",
        month, other.month);
  }
  const std::vector<InvoiceLine> lines = work_out();
  if (notes.is_incomplete()) fail("{} is incomplete, so it was not closed: {}", month, notes.why_incomplete());
  for (const Closing* earlier : closed_before(period)) record_settled(ledger_, *earlier);
  const Closing closed{.month = month, .period = period, .closed_at = now, .split_by = config_.terms.split_by};
  record_closing(ledger_, closed, files_of(config_), lines);
  closings_ = closed_months(ledger_);
  return lines_of(ledger_, closed);
}

std::vector<InvoiceLine> Books::reprice(const std::string& month, Instant now, Notes& notes) {
  const Repricing repricing = work_out_repricing(month, notes);
  if (notes.is_incomplete()) fail("nothing was booked: {}", notes.why_incomplete());
  record_repricing(ledger_, *closing(month), repricing.files, now);
  closings_ = closed_months(ledger_);
  return repricing.lines;
}

void Books::reopen(const std::string& month, Instant now) {
  if (closing(month) == nullptr) fail("{} is not closed, so it cannot be reopened", month);
  if (closings_.back().month != month)
    fail("only the latest closed month can be reopened, and that is {}", closings_.back().month);
  record_reopening(ledger_, closings_.back(), now);
}

}  // namespace gpuacct
