#include "gpuacct/books/invoices.h"

#include <algorithm>

#include "gpuacct/accounts/postings.h"
#include "gpuacct/audit/joins.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/billing/coverage.h"
#include "gpuacct/ledger/history.h"
#include "month_sources.h"
#include "settlement.h"

namespace gpuacct {
namespace {

using Purpose = InvoiceQuestion::Purpose;

void warn_of_unused_tables(const Config& config, const Closing& closing, const Config& frozen, Notes& notes) {
  for (const auto& [table, path] : config.tables) {
    const auto given = config.contents.find(path);
    if (given == config.contents.end()) continue;
    if (std::ranges::any_of(frozen.contents, [&](const auto& file) { return file.second == given->second; })) continue;
    notes.warn(
        {"option-without-effect", fmt::format("--{}-file", table)},
        "{0} is closed, so --{1}-file has no effect; 'gpuacct invoice --month {0} --adjust' shows what it would change",
        closing.month, table);
  }
}

void point_to_adjustments(Books& books, const Closing& closing, const InvoiceQuestion& question) {
  for (const Closing* carrier : books.carriers_of(closing)) {
    std::vector<InvoiceLine> lines = lines_of(books.ledger(), *carrier);
    std::erase_if(lines, [&](const InvoiceLine& line) { return line.adjusts != closing.month; });
    filter_lines(lines, books.renamed(), question.filter);
    if (lines.empty()) continue;
    question.notes.note({"month-has-adjustments", closing.month},
                        "{} has adjustments, which 'gpuacct explain --month {}' explains", closing.month,
                        carrier->month);
  }
  note_late_data(books, closing.period, question.notes);
}

Audit frozen_audit(Books& books, const Closing& closing, const InvoiceQuestion& question) {
  Audit audit = audit_of(books.ledger(), closing);
  if (audit.empty()) {
    question.notes.note({"closed-without-audit", closing.month},
                        "{} was closed without an audit, so this one is made now, from its frozen data and tables",
                        closing.month);
    const PricingBasis basis = books.basis_of(closing, closing.pricing);
    Notes of_lines;
    audit = audit_basis(basis, make_invoice(basis, of_lines));
  }
  note_late_data(books, closing.period, question.notes);
  return audit;
}

std::vector<ClosedMonth> closed_months_of(Books& books, const std::vector<InvoiceLine>& lines) {
  std::vector<ClosedMonth> months;
  for (const Closing* closing : books.closed_months()) {
    if (std::ranges::none_of(lines, [&](const InvoiceLine& line) { return line.is_for(closing->period); })) continue;
    auto charges = books.adjusted_charges(*closing);
    months.push_back({closing->month, closing->period, std::move(charges)});
  }
  return months;
}

Invoice frozen(Books& books, const Config& config, const Closing& closing, const InvoiceQuestion& question) {
  Filter& filter = question.filter;
  if (!filter.values().nodes.empty())
    fail("{} is closed, and its lines do not know their nodes; leave out --node", closing.month);
  if (question.split_by && question.split_by != closing.split_by) {
    fail("{} was closed {}, and cannot be split another way", closing.month,
         closing.split_by.empty() ? "without --split-by" : "with --split-by " + closing.split_by);
  }
  Invoice invoice;
  invoice.closed_at = closing.closed_at;
  invoice.format = closing.format;
  invoice.lines = lines_of(books.ledger(), closing);
  // Printing reads no batch, so it works even if one is damaged.
  const bool needs_batches = question.purpose != Purpose::print || !filter.values().clusters.empty();
  invoice.renamed = needs_batches ? books.renamed() : config.terms.renamed;
  if (const auto mixed = filter_lines(invoice.lines, invoice.renamed, filter); !mixed.empty()) {
    fail("{} is closed, and its lines for {} may each have several products; leave out --product", closing.month,
         abridged(mixed));
  }
  // --cluster may name a cluster of the ledger that has no line.
  for (const ClusterKey cluster : needs_batches ? books.batches().clusters() : std::vector<ClusterKey>()) {
    if (!traits_of(cluster.platform).is_only_measured) filter.keeps_cluster(cluster.name);
  }
  filter.require_clusters(question.notes);

  const Config then = books.frozen_config(closing);
  invoice.basis.period = closing.period;
  invoice.basis.terms = then.terms;
  if (question.purpose == Purpose::audit) {
    invoice.audit = frozen_audit(books, closing, question);
    return invoice;
  }
  question.notes.note({"frozen-invoice", closing.month}, "{} was closed at {}; this is its frozen invoice in {}",
                      closing.month, rfc3339(closing.closed_at), books.ledger().path());
  if (question.purpose != Purpose::compare_with) warn_of_unused_tables(config, closing, then, question.notes);
  if (question.purpose != Purpose::explain && question.purpose != Purpose::statement) return invoice;
  invoice.basis = books.basis_of(closing, closing.pricing);
  if (question.purpose == Purpose::statement) {
    invoice.closed_months = closed_months_of(books, invoice.lines);
    return invoice;
  }
  invoice.revisions = books.revisions_on(closing.period, &closing);
  point_to_adjustments(books, closing, question);
  return invoice;
}

void add_adjustments(Books& books, const InvoiceQuestion& question, Invoice& invoice) {
  Notes own;
  std::vector<InvoiceLine> lines = books.adjustments_on(question.period, own);
  const bool has_any = !lines.empty();
  if (!question.filter.values().nodes.empty()) {
    if (has_any) {
      question.notes.warn({"adjustments-without-nodes", "--node"},
                          "adjustments do not know their nodes, so --node leaves out those on this month");
    }
    return;
  }
  if (const auto mixed = filter_lines(lines, invoice.renamed, question.filter); !mixed.empty()) {
    question.notes.incomplete(
        {"adjustments-of-several-products", "--product"},
        "the adjustments for {} may each have several products, and --product cannot separate those", abridged(mixed));
  }
  const auto is_asked_for = [&](const InvoiceLine& line) {
    return question.item.empty() || line.item == question.item;
  };
  if (!has_any || std::ranges::any_of(lines, is_asked_for)) question.notes.add(own);
  std::ranges::move(lines, std::back_inserter(invoice.lines));
  std::ranges::stable_sort(invoice.lines, {},
                           [](const InvoiceLine& line) { return std::pair(line.cluster, line.project); });
  if (question.purpose == Purpose::explain) invoice.revisions = books.revisions_on(question.period, nullptr);
}

void note_closed_months(const Books& books, Interval period, Notes& notes) {
  std::vector<std::string> months;
  for (const Closing* closing : books.closed_months()) {
    if (closing->period.overlaps(period)) months.push_back(closing->month);
  }
  if (months.empty()) return;
  notes.warn({"closed-month-repriced"},
             "this is priced anew with the present tables; what was billed for {} is under --month", abridged(months));
}

Invoice posted(Invoice invoice) {
  post(invoice.lines);
  return invoice;
}

/// A month that is covered and empty was most likely collected from the wrong file.
void warn_of_idle_clusters(const PricingBasis& basis, const std::string& month, Notes& notes) {
  for (const Cluster& cluster : basis.clusters) {
    if (!cluster.history.usage.empty() || cluster.history.coverage.overlap(basis.period) == 0) continue;
    if (has_machines_counted_elsewhere(cluster)) continue;
    notes.warn({"no-usage-in-period", cluster.name},
               "{0} has no usage in {1}; if it should, collect that and run 'gpuacct invoice --month {1} --reopen'",
               cluster.name.str(), month);
  }
}

/// The audit's warning says to name a payer, which is no longer enough once the month is closed.
void warn_of_frozen_payers(const Audit& audit, const std::string& month, Notes& notes) {
  std::vector<std::string> projects;
  for (const AuditRow& row : audit) {
    if (row.test == AuditTest::payer && row.caution) projects.push_back(row.subject);
  }
  if (projects.empty()) return;
  notes.warn({"closed-without-payer", month},
             "{0} is closed without a payer for {1}; after you name one, run 'gpuacct invoice --month {0} --adjust "
             "--book' to bill them on the next open month",
             month, abridged(projects));
}

/// Cron closes only last month, so one whose run failed would never be sent.
void warn_of_skipped_months(const Books& books, const std::string& month, Notes& notes) {
  for (const Closing* closing : books.closed_months()) {
    const std::string next = books.next_open(*closing);
    if (next < month)
      notes.warn({"month-still-open", next}, "{0} is still open; close it with 'gpuacct invoice --month {0} --close'",
                 next);
  }
}

}  // namespace

std::string month_name(Interval period, const TimeZone& zone) {
  return zone.month_of(period.start) == period ? zone.format(period.start, "%Y-%m") : "";
}

std::vector<Cluster> stored_history(const Batches& batches, const Config& config, Interval period,
                                    const std::string& ledger_path, Notes& notes, ReadingsWanted readings) {
  const Rules rules{.gap_tolerance = config.terms.gap_tolerance};
  std::vector<Cluster> clusters = load_readings(batches, period, rules, readings);
  for (const Source& source : config.sources) {
    if (std::ranges::count(clusters, source.name, &Cluster::name) > 0) continue;
    clusters.emplace_back(Cluster{.name = source.name, .platform = source.platform}).topics.mark(Topic::history);
  }
  if (clusters.empty()) throw EmptyLedger(ledger_path);
  notes.note({"reading-ledger", ledger_path}, "reading the ledger {}", ledger_path);
  return clusters;
}

Invoice hours_of(std::vector<Cluster> clusters, Config& config, const InvoiceQuestion& question) {
  config.terms.split_by = question.split_by.value_or("");
  Invoice invoice;
  invoice.renamed = config.terms.renamed;
  PricingBasis& basis = invoice.basis;
  basis.period = question.period;
  drop_unbilled_doubts(clusters, config.terms);
  basis.clusters = prepare_history(config, std::move(clusters), question, Notes::Level::incomplete);
  basis.terms = config.terms;
  // A site without any rate only counts, and can still be audited.
  Notes of_prices;
  const bool only_counts = question.purpose == Purpose::audit && basis.terms.rates.rates().empty();
  invoice.lines = make_invoice(basis.clusters, basis.period, basis.terms, question.filter,
                               only_counts ? of_prices : question.notes, question.item);
  invoice.audit = audit_period(basis.clusters, basis.period.clip({.end = question.now}), basis.terms, question.filter);
  std::ranges::move(audit_lines(basis, invoice.lines, question.filter), std::back_inserter(invoice.audit));
  if (question.purpose != Purpose::audit) report_audit(invoice.audit, question.notes);
  return invoice;
}

Invoice invoice_of(const HistoryReader& read, Config& config, const InvoiceQuestion& question) {
  std::vector<Cluster> clusters = read(question.period, question.notes);
  if (!config.accounts.bear_on(question.period)) return posted(hours_of(std::move(clusters), config, question));
  InputMonths months(read, config, question.now, clusters);
  if (!question.filter.empty()) months.keep(question.period, clusters, question.notes);
  Invoice invoice = hours_of(std::move(clusters), config, question);
  settle(invoice, months, config, question);
  return posted(std::move(invoice));
}

Invoice billed_in(Books& books, Config& config, const InvoiceQuestion& question) {
  const TimeZone& zone = config.terms.zone;
  const Interval period = question.period;
  if (zone.month_of(period.start).start != period.start || zone.month_of(period.end).start != period.end)
    fail("--billed adds up whole months; give --from and --until the first day of one");
  Invoice all;
  all.basis.period = period;
  all.basis.terms = config.terms;
  std::vector<std::string> open;
  for (Interval month = zone.month_of(period.start); month.start < period.end; month = zone.month_of(month.end)) {
    const Closing* const closing = books.closing(month_name(month, zone));
    if (closing == nullptr) {
      open.push_back(month_name(month, zone));
      continue;
    }
    Invoice one = frozen(books, config, *closing, question);
    all.closed_at = std::max(all.closed_at, one.closed_at);
    std::ranges::move(one.lines, std::back_inserter(all.lines));
  }
  if (!open.empty()) question.notes.incomplete({"month-still-open"}, "not closed, and so left out: {}", abridged(open));
  const auto differs = [&](const InvoiceLine& line) { return line.currency != all.lines.front().currency; };
  if (const auto other = std::ranges::find_if(all.lines, differs); other != all.lines.end())
    fail("these months were billed in {} and in {}, which do not add up; ask for each part", all.lines.front().currency,
         other->currency);
  return all;
}

Invoice invoice_of(Books& books, Config& config, const InvoiceQuestion& question) {
  const std::string month = month_name(question.period, config.terms.zone);
  if (const Closing* const closing = books.closing(month)) return frozen(books, config, *closing, question);
  if (month.empty()) note_closed_months(books, question.period, question.notes);
  Invoice invoice = hours_of(stored_history(books.batches(), config, question.period, books.ledger().path(),
                                            question.notes, ReadingsWanted::activity),
                             config, question);
  invoice.renamed = books.renamed();
  if (!month.empty()) add_adjustments(books, question, invoice);
  if (!month.empty()) warn_of_charges_too_late(books, config, month, question.notes);
  if (config.accounts.bear_on(question.period) ||
      (!month.empty() && may_change_what_was_settled(books, question.period))) {
    LedgerMonths months(books, config, question.now);
    settle(invoice, months, config, question);
  }
  if (question.purpose == Purpose::statement) invoice.closed_months = closed_months_of(books, invoice.lines);
  return posted(std::move(invoice));
}

std::vector<InvoiceLine> close_month(Books& books, Config& config, const InvoiceQuestion& question,
                                     const Signature& signature) {
  const std::string month = month_name(question.period, config.terms.zone);
  books.check_closable(month, question.period, question.now);
  const Invoice invoice = invoice_of(books, config, question);
  warn_of_idle_clusters(invoice.basis, month, question.notes);
  if (question.notes.is_incomplete())
    fail("{} is incomplete, so it was not closed: {}", month, question.notes.why_incomplete());
  std::vector<InvoiceLine> lines =
      books.close(month, invoice.basis, invoice.lines, for_reading(invoice.audit), signature);
  warn_of_frozen_payers(invoice.audit, month, question.notes);
  warn_of_skipped_months(books, month, question.notes);
  return lines;
}

void note_late_data(Books& books, Interval period, Notes& notes) {
  for (const Closing* closing : books.closed_months()) {
    if (!closing->period.overlaps(period)) continue;
    const std::vector<InvoiceLine> lines = books.late_lines(*closing);
    if (lines.empty()) continue;
    std::optional<Fraction> hours = Fraction();
    for (const InvoiceLine& line : lines) add_known(hours, line.gpu_hours);
    notes.note({"late-data", closing->month}, "{} is closed, so its late data goes on the invoice for {}: {}",
               closing->month, books.next_open(*closing),
               hours && *hours != 0 ? hours->decimal(2) + " GPU-hours in all" : "a change in what is owed");
  }
}

}  // namespace gpuacct
