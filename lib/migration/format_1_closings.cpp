#include <algorithm>

#include "format_1.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/books/books.h"
#include "gpuacct/ledger/encoding.h"

namespace gpuacct::format_1 {
namespace {

using Lines = std::vector<InvoiceLine>;

/// Format 1 had a line's kind and its parent only in its text: `A100 (discount of 25%)`, at a negative rate.
void find_parent(InvoiceLine& line) {
  const std::string_view item = line.item.str();
  const std::size_t open = item.rfind(" (");
  if (!line.rate || line.gpu_hours != 0 || open == std::string_view::npos) return;
  std::string_view why = item.substr(open + 2);
  const bool is_discount = strip_prefix(why, "discount of ") && strip_suffix(why, "%)");
  if (!is_discount && why != "not billable)") return;
  const Fraction part = is_discount ? Fraction::parse(why).value_or(100) / 100 : 1;
  line.kind = is_discount ? LineKind::discount : LineKind::not_billable;
  line.parent.item = Symbol(item.substr(0, open));
  if (!part.is_zero()) line.parent.rate = Price{-line.rate->per_hour / part};
}

Lines read_lines(Ledger& ledger, const Closing& closing) {
  Lines lines;
  for (Rows rows = ledger.query(
           "SELECT cluster, platform, project, split, pi, institution, cost_code, project_id, item, product, "
           "service_units, gpu_hours, exact_hours, hours, rate, cost, currency, note, adjusts, repriced, start, end "
           "FROM old_invoice_lines WHERE closing = ? ORDER BY number",
           closing.id);
       rows.next();) {
    const auto amount = [&](int column) {
      return rows.is_null(column) ? std::nullopt : std::optional(Fraction::from_exact(rows.text(column)));
    };
    InvoiceLine& line = lines.emplace_back();
    line.cluster = rows.symbol(0);
    line.platform = parse_platform(rows.text(1));
    line.project = rows.symbol(2);
    line.split = rows.symbol(3);
    line.payer = {rows.symbol(4), rows.symbol(5), rows.symbol(6), rows.symbol(7)};
    line.item = rows.symbol(8);
    line.product = decode_product(rows.text(9));
    line.service_units = rows.integer(10) != 0;
    line.gpu_hours = amount(11);
    line.exact_hours = amount(12).value_or(0);
    line.hours = amount(13).value_or(0);
    if (const auto rate = amount(14)) line.rate = Price{*rate};
    if (line.rate) line.cost = Money::charge(line.hours, *line.rate);
    // Format 1 has no checksum, so the cost is the only check on a line's hours and rate.
    if (amount(15) != (line.cost ? std::optional(line.cost->amount()) : std::nullopt))
      ledger.fail_as_damaged("the closing of " + closing.month);
    line.currency = rows.text(16);
    line.note = rows.text(17);
    line.adjusts = rows.text(18);
    if (!line.adjusts.empty()) line.cause = rows.integer(19) != 0 ? Cause::correction : Cause::late_data;
    line.used = line.charged = rows.interval(20);
    line.billable = line.rate || !contains(line.note, "not billable");
    find_parent(line);
  }
  return lines;
}

Config old_tables(Ledger& ledger, std::int64_t terms) {
  FrozenFiles files;
  for (Rows rows = ledger.query("SELECT role, path, content FROM old_frozen_files WHERE terms = ?", terms);
       rows.next();) {
    const std::string role(rows.text(0));
    const std::string path(rows.text(1));
    if (!role.empty()) (role == "config" ? files.config : files.tables[role]) = path;
    files.contents[path] = rows.text(2);
  }
  return within("the tables frozen for a closed month", [&] { return thaw(files); });
}

class ClosingConverter {
 public:
  ClosingConverter(Ledger& ledger, const Config& config, const NameBatches& names, BatchId last_batch)
      : ledger_(ledger), config_(config), names_(names), last_batch_(last_batch) {}

  void convert() {
    const std::vector<std::int64_t> close_events = copy_events();
    for (Rows rows = ledger_.query("SELECT month, start, end, closed_at, split_by, terms, adjusted_terms, settled, "
                                   "reopened_at FROM old_closings ORDER BY id");
         rows.next();) {
      Month& month = months_.emplace_back();
      if (months_.size() > close_events.size()) ledger_.fail_as_damaged("the table events");
      Closing& closing = month.closing;
      closing.id = std::ssize(months_);
      closing.month = rows.text(0);
      closing.period = rows.interval(1);
      closing.closed_at = {rows.integer(3)};
      closing.split_by = rows.text(4);
      closing.carries_from = distant_past;
      closing.format = 1;
      closing.pricing = pricing_of(rows.integer(5), close_events[months_.size() - 1]);
      closing.is_reopened = !rows.is_null(8);
      month.is_repriced = !rows.is_null(6);
      month.in_force = pricing_of(rows.integer(month.is_repriced ? 6 : 5), last_event(ledger_));
      month.digest = rows.text(7);
    }
    for (Month& month : months_) {
      const Lines lines = read_lines(ledger_, month.closing);
      record_closing(ledger_, month.closing, lines, {});
      if (!month.closing.is_reopened) record_carried(month.closing, lines);
    }
    Books books(ledger_, config_);
    for (const Month& month : months_) {
      if (!month.closing.is_reopened) record_pending(books, month);
    }
  }

 private:
  struct Month {
    Closing closing;
    Pricing in_force;
    bool is_repriced = false;
    bool has_carried_correction = false;
    std::string digest;
  };

  /// Returns the ids of those that closed a month.
  std::vector<std::int64_t> copy_events() {
    std::vector<std::int64_t> closings;
    for (Rows rows = ledger_.query("SELECT at, action, month FROM old_events ORDER BY rowid"); rows.next();) {
      LedgerEvent event;
      event.by.at = {rows.integer(0)};
      event.action = parse_action(rows.text(1));
      event.month = rows.text(2);
      const std::int64_t id = record_event(ledger_, event);
      if (event.action == LedgerEvent::Action::close) closings.push_back(id);
    }
    return closings;
  }

  /// The frozen files lose all that does not bear on prices, and gain this release's catalogue.
  std::int64_t convert_terms(std::int64_t old_id) { return record_terms(ledger_, freeze(old_tables(ledger_, old_id))); }

  Pricing pricing_of(std::int64_t old_terms, std::int64_t event) {
    if (!names_.contains(old_terms)) ledger_.fail_as_damaged("the table closings");
    if (!terms_.contains(old_terms)) terms_[old_terms] = convert_terms(old_terms);
    return {{last_batch_, event}, terms_.at(old_terms), names_.at(old_terms), "*"};
  }

  void record(const Month& month, Cause cause, const Lines& lines, std::int64_t event) {
    Adjustment adjustment;
    adjustment.closing = month.closing.id;
    adjustment.cause = cause;
    adjustment.is_traced = false;
    adjustment.pricing = month.in_force;
    adjustment.pricing.mark.event = event;
    record_adjustment(ledger_, adjustment, lines);
  }

  void record_carried(const Closing& carrier, const Lines& lines) {
    for (Month& month : months_) {
      for (const Cause cause : {Cause::late_data, Cause::correction}) {
        Lines own;
        for (const InvoiceLine& line : lines) {
          if (month.closing.is_reopened || line.adjusts != month.closing.month || line.cause != cause) continue;
          own.emplace_back(line).note = after(line.note, "; ");
        }
        if (!own.empty()) record(month, cause, own, carrier.pricing.mark.event - 1);
        month.has_carried_correction = month.has_carried_correction || (!own.empty() && cause == Cause::correction);
      }
    }
  }

  /// Records the adjustments that were pending. Format 1 does not say which rows had been billed. So for a month that
  /// it had not settled, they are the price of all rows less the lines billed, as format 1 would have worked them out.
  void record_pending(Books& books, const Month& month) {
    const Closing& closing = month.closing;
    const std::int64_t event = month.in_force.mark.event;
    if (is_settled(ledger_, closing.period, month.digest)) {
      if (month.is_repriced) record(month, Cause::late_data, {}, event);
      return;
    }
    Notes notes;
    const Lines billed = books.recorded_lines(closing);
    const Lines present = make_invoice(books.basis_of(closing, month.in_force), notes);
    Lines before_correction = present;
    if (month.is_repriced && month.digest.empty()) {
      // Late data can be told from corrections only if everything billed used the month's first tables, and those price
      // all usage.
      Notes of_first_tables;
      const Lines first = make_invoice(books.basis_of(closing, closing.pricing), of_first_tables);
      before_correction = month.has_carried_correction || of_first_tables.is_incomplete() ? billed : first;
    }
    record(month, Cause::late_data, difference(before_correction, billed, books.renamed()), event);
    if (const Lines lines = difference(present, before_correction, books.renamed()); !lines.empty())
      record(month, Cause::correction, lines, event);
  }

  Ledger& ledger_;
  const Config& config_;
  const NameBatches& names_;
  BatchId last_batch_;
  std::vector<Month> months_;
  std::map<std::int64_t, std::int64_t> terms_;  ///< The new ids by the old.
};

}  // namespace

void add_frozen_former_names(Ledger& ledger, Config& config) {
  Rows last = ledger.query("SELECT terms FROM old_closings ORDER BY id DESC LIMIT 1");
  if (!last.next() || !config.sources.empty()) return;
  config.terms.renamed = old_tables(ledger, last.integer(0)).terms.renamed;
}

void convert_closings(Ledger& ledger, const Config& config, const NameBatches& names, BatchId last_batch) {
  ClosingConverter(ledger, config, names, last_batch).convert();
}

}  // namespace gpuacct::format_1
