#include "gpuacct/books/closings.h"

#include <algorithm>

#include "audit_rows.h"
#include "gpuacct/accounts/postings.h"
#include "gpuacct/base/format.h"
#include "gpuacct/ledger/checked_table.h"
#include "gpuacct/ledger/encoding.h"

namespace gpuacct {
namespace {

constexpr std::string_view line_columns =
    "cluster, platform, project, split, pi, institution, cost_code, project_id, kind, line_kind, cause, item, "
    "parent_item, parent_rate, billable, product, service_units, gpu_hours, exact_hours, hours, rate, cost, currency, "
    "note, adjusts, start, end, charge_start, charge_end, share, debit, credit, source, subject, credit_left";

struct Tables {
  CheckedTable closings{"closings",
                        "month, start, end, closed_at, split_by, carries_from, event, terms, last_batch, "
                        "last_name_batch, hosts, lines_checksum, audit_checksum, format"};
  CheckedTable adjustments{"adjustments",
                           "closing, cause, traced, event, terms, last_batch, last_name_batch, hosts, lines_checksum"};
  CheckedTable deliveries{"deliveries", "closing, statement, address, at, user"};
  CheckedTable terms{"terms", "files_checksum"};
};

const Tables& tables() {
  static const Tables all;
  return all;
}

Row row_of(const Pricing& pricing) {
  return Row() << pricing.mark.event << pricing.terms << pricing.mark.batch << pricing.names_until << pricing.hosts;
}

void read_pricing(RowReader& row, Pricing& pricing) {
  pricing.mark.event = row.integer();
  pricing.terms = row.integer();
  pricing.mark.batch = row.integer();
  pricing.names_until = row.integer();
  pricing.hosts = row.text();
}

std::optional<std::string> text_of(const std::optional<Price>& price) {
  return price ? std::optional(price->per_hour.exact()) : std::nullopt;
}

std::optional<std::string> text_of(const std::optional<Money>& money) {
  return money ? std::optional(money->str()) : std::nullopt;
}

Row row_of(const InvoiceLine& line) {
  const Payer& payer = line.payer;
  return Row() << line.cluster << to_string(line.platform) << line.project << line.split << payer.pi
               << payer.institution << payer.cost_code << payer.project_id << charge_of(line) << to_string(line.kind)
               << to_string(line.cause) << line.item << line.parent.item << text_of(line.parent.rate) << line.billable
               << encode(line.product) << line.service_units
               << (line.gpu_hours ? std::optional(line.gpu_hours->decimal(12)) : std::nullopt)
               << line.exact_hours.decimal(12) << line.hours.exact() << text_of(line.rate) << text_of(line.cost)
               << line.currency << line.note << line.adjusts << line.used << line.charged << line.share.exact()
               << line.posting.debit << line.posting.credit << line.source << line.subject << text_of(line.credit_left);
}

InvoiceLine read_line(RowReader& row) {
  const auto amount = [&] { return row.take_null() ? std::nullopt : std::optional(Fraction::from_exact(row.text())); };
  const auto price = [&] {
    return row.take_null() ? std::nullopt : std::optional(Price{Fraction::from_exact(row.text())});
  };
  const auto money = [&] {
    return row.take_null() ? std::nullopt : std::optional(Money::rounded(Fraction::from_exact(row.text())));
  };
  InvoiceLine line;
  line.cluster = row.symbol();
  line.platform = parse_platform(row.text());
  line.project = row.symbol();
  line.split = row.symbol();
  line.payer = {row.symbol(), row.symbol(), row.symbol(), row.symbol()};
  row.text();
  line.kind = parse_line_kind(row.text());
  line.cause = parse_cause(row.text());
  line.item = row.symbol();
  line.parent = {row.symbol(), price()};
  line.billable = row.flag();
  line.product = decode_product(row.text());
  line.service_units = row.flag();
  line.gpu_hours = amount();
  line.exact_hours = amount().value_or(0);
  line.hours = amount().value_or(0);
  line.rate = price();
  line.cost = money();
  line.currency = row.text();
  line.note = row.text();
  line.adjusts = row.text();
  line.used = row.interval();
  line.charged = row.interval();
  line.share = Fraction::from_exact(row.text());
  line.posting = {row.symbol(), row.symbol()};
  line.source = row.text();
  line.subject = row.symbol();
  line.credit_left = money();
  return line;
}

/// A table of lines, and its column that says whose they are.
struct LineTable {
  std::string_view name;
  std::string_view owner;

  /// Returns their checksum.
  std::int64_t write(Ledger& ledger, std::int64_t id, std::vector<InvoiceLine> lines) const {
    post(lines);
    const std::string insert = insert_into(name, fmt::format("{}, number, {}", owner, line_columns));
    Row all;
    std::int64_t number = 0;
    for (const InvoiceLine& line : lines) {
      const Row row = row_of(line);
      ledger.run(insert, id, ++number, row);
      all << row;
    }
    return all.checksum();
  }

  std::vector<InvoiceLine> read(Ledger& ledger, std::int64_t id, std::int64_t checksum, const Closing& of) const {
    Row all;
    for (Rows rows =
             ledger.query(fmt::format("SELECT {} FROM {} WHERE {} = ? ORDER BY number", line_columns, name, owner), id);
         rows.next();) {
      rows.add_to(all, 0);
    }
    if (all.checksum() != checksum) ledger.fail_as_damaged(fmt::format("the {} of {}", owner, of.month));
    std::vector<InvoiceLine> lines;
    for (RowReader row(all); !row.at_end();) lines.emplace_back(read_line(row)).period = of.period;
    return lines;
  }
};

constexpr LineTable invoice_lines{"invoice_lines", "closing"};
constexpr LineTable adjustment_lines{"adjustment_lines", "adjustment"};

Row files_of(Ledger& ledger, std::int64_t terms) {
  Row all;
  for (Rows rows = ledger.query("SELECT role, path, content FROM frozen_files WHERE terms = ? ORDER BY rowid", terms);
       rows.next();) {
    rows.add_to(all, 0);
  }
  return all;
}

}  // namespace

std::vector<Closing> read_closings(Ledger& ledger) {
  std::vector<Closing> all;
  tables().closings.each(ledger, 0, [&](std::int64_t id, RowReader row) {
    Closing& closing = all.emplace_back();
    closing.id = id;
    closing.month = row.text();
    closing.period = row.interval();
    closing.closed_at = row.instant();
    closing.split_by = row.text();
    closing.carries_from = row.instant();
    read_pricing(row, closing.pricing);
    closing.lines_checksum = row.integer();
    closing.audit_checksum = row.integer();
    closing.format = row.integer();
  });
  for (const LedgerEvent& event : read_events(ledger)) {
    if (event.action != LedgerEvent::Action::reopen) continue;
    for (Closing& closing : all) {
      if (closing.month == event.month && closing.pricing.mark.event < event.id) closing.is_reopened = true;
    }
  }
  return all;
}

std::vector<Adjustment> read_adjustments(Ledger& ledger) {
  std::vector<Adjustment> all;
  tables().adjustments.each(ledger, 0, [&](std::int64_t id, RowReader row) {
    Adjustment& adjustment = all.emplace_back();
    adjustment.id = id;
    adjustment.closing = row.integer();
    adjustment.cause = parse_cause(row.text());
    adjustment.is_traced = row.flag();
    read_pricing(row, adjustment.pricing);
    adjustment.lines_checksum = row.integer();
  });
  return all;
}

std::vector<InvoiceLine> lines_of(Ledger& ledger, const Closing& closing) {
  return invoice_lines.read(ledger, closing.id, closing.lines_checksum, closing);
}

std::vector<InvoiceLine> lines_of(Ledger& ledger, const Adjustment& adjustment, const Closing& closing) {
  return adjustment_lines.read(ledger, adjustment.id, adjustment.lines_checksum, closing);
}

void record_closing(Ledger& ledger, Closing& closing, const std::vector<InvoiceLine>& lines, const Audit& audit) {
  closing.id = tables().closings.size(ledger) + 1;
  closing.lines_checksum = invoice_lines.write(ledger, closing.id, lines);
  closing.audit_checksum = write_audit(ledger, closing.id, audit);
  tables().closings.add(ledger, Row() << closing.month << closing.period << closing.closed_at << closing.split_by
                                      << closing.carries_from << row_of(closing.pricing) << closing.lines_checksum
                                      << closing.audit_checksum << closing.format);
}

void record_adjustment(Ledger& ledger, Adjustment& adjustment, const std::vector<InvoiceLine>& lines) {
  adjustment.id = tables().adjustments.size(ledger) + 1;
  adjustment.lines_checksum = adjustment_lines.write(ledger, adjustment.id, lines);
  tables().adjustments.add(ledger, Row() << adjustment.closing << to_string(adjustment.cause) << adjustment.is_traced
                                         << row_of(adjustment.pricing) << adjustment.lines_checksum);
}

std::set<Mailing> read_mailings(Ledger& ledger) {
  std::set<Mailing> all;
  tables().deliveries.each(ledger, 0, [&](std::int64_t, RowReader row) {
    all.insert({row.integer(), std::string(row.text()), std::string(row.text())});
  });
  return all;
}

void record_mailing(Ledger& ledger, const Mailing& mailing, const Signature& signature) {
  tables().deliveries.add(
      ledger, Row() << mailing.closing << mailing.statement << mailing.address << signature.at << signature.user);
}

std::int64_t record_terms(Ledger& ledger, const FrozenFiles& files) {
  std::vector<Row> rows;
  const auto add = [&](std::string_view role, const std::string& path) {
    rows.push_back(Row() << role << path << (files.contents.contains(path) ? files.contents.at(path) : ""));
  };
  add("config", files.config);
  for (const auto& [key, path] : files.tables) add(key, path);
  for (const auto& [path, content] : files.contents) {
    if (path != files.config) add("", path);
  }
  rows.push_back(Row() << "catalogue" << "" << files.catalogue);
  Row all;
  for (const Row& row : rows) all << row;

  const std::int64_t same = ledger.number("SELECT max(id) FROM terms WHERE files_checksum = ?", all.checksum());
  if (same != 0 && files_of(ledger, same) == all) return same;
  const std::int64_t id = tables().terms.add(ledger, Row() << all.checksum());
  for (const Row& row : rows) ledger.run("INSERT INTO frozen_files VALUES (?, ?, ?, ?)", id, row);
  return id;
}

FrozenFiles read_terms(Ledger& ledger, std::int64_t id) {
  const Row all = files_of(ledger, id);
  if (tables().terms.at(ledger, id) != Row() << all.checksum())
    ledger.fail_as_damaged("the copy of a closed month's tables");
  FrozenFiles files;
  for (RowReader row(all); !row.at_end();) {
    const std::string role(row.text());
    const std::string path(row.text());
    (role == "catalogue" ? files.catalogue : files.contents[path]) = row.text();
    if (!role.empty() && role != "catalogue") (role == "config" ? files.config : files.tables[role]) = path;
  }
  return files;
}

}  // namespace gpuacct
