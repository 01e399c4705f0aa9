#include "format_2.h"

#include <vector>

#include "gpuacct/accounts/postings.h"
#include "gpuacct/base/format.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

constexpr std::string_view old_line_columns =
    "cluster, platform, project, split, pi, institution, cost_code, project_id, kind, line_kind, cause, item, "
    "parent_item, parent_rate, billable, product, service_units, gpu_hours, exact_hours, hours, rate, cost, currency, "
    "note, adjusts, start, end";
constexpr std::string_view new_line_columns =
    "charge_start, charge_end, share, debit, credit, source, subject, credit_left";

/// The closings or the adjustments, each with its lines.
struct Owners {
  std::string_view table;
  std::string_view old_columns;
  std::string_view new_columns;
  std::string_view lines;
  std::string_view key;  ///< The column of `lines` that says whose they are.
};

std::int64_t checksum_of(Ledger& ledger, const std::string& query, std::int64_t id) {
  Row all;
  for (Rows rows = ledger.query(query, id); rows.next();) rows.add_to(all, 0);
  return all.checksum();
}

void post_lines(Ledger& ledger, const Owners& owners, std::int64_t id) {
  std::vector<InvoiceLine> lines;
  for (Rows rows =
           ledger.query(fmt::format("SELECT project, pi, institution, cost_code, line_kind, cost FROM {} WHERE {} "
                                    "= ? ORDER BY number",
                                    owners.lines, owners.key),
                        id);
       rows.next();) {
    InvoiceLine& line = lines.emplace_back();
    line.project = rows.symbol(0);
    line.payer = {rows.symbol(1), rows.symbol(2), rows.symbol(3)};
    line.kind = parse_line_kind(rows.text(4));
    if (!rows.is_null(5)) line.cost = Money::rounded(Fraction::from_exact(rows.text(5)));
  }
  post(lines);
  const std::string update = fmt::format(
      "UPDATE {} SET charge_start = start, charge_end = end, share = '1', debit = ?, credit = ? WHERE {} = ? AND "
      "number = ?",
      owners.lines, owners.key);
  std::int64_t number = 0;
  for (const InvoiceLine& line : lines) ledger.run(update, line.posting.debit, line.posting.credit, id, ++number);
}

void convert(Ledger& ledger, const Owners& owners) {
  for (const char* const column :
       {"charge_start INTEGER NOT NULL DEFAULT 0", "charge_end INTEGER NOT NULL DEFAULT 0",
        "share TEXT NOT NULL DEFAULT ''", "debit TEXT NOT NULL DEFAULT ''", "credit TEXT NOT NULL DEFAULT ''",
        "source TEXT NOT NULL DEFAULT ''", "subject TEXT NOT NULL DEFAULT ''", "credit_left TEXT"})
    ledger.script(fmt::format("ALTER TABLE {} ADD COLUMN {}", owners.lines, column));
  const auto own = [&](std::string_view columns) {
    return fmt::format("SELECT {} FROM {} WHERE id = ?", columns, owners.table);
  };
  const auto of_lines = [&](std::string_view columns) {
    return fmt::format("SELECT {} FROM {} WHERE {} = ? ORDER BY number", columns, owners.lines, owners.key);
  };
  const auto set = [&](std::string_view column, std::int64_t value, std::int64_t id) {
    ledger.run(fmt::format("UPDATE {} SET {} = ? WHERE id = ?", owners.table, column), value, id);
  };
  std::vector<std::int64_t> ids;
  for (Rows rows = ledger.query(fmt::format("SELECT id FROM {}", owners.table)); rows.next();)
    ids.push_back(rows.integer(0));
  for (const std::int64_t id : ids) {
    // Only rows that match their old checksum get a new one, so damage is not hidden.
    if (checksum_of(ledger, own(fmt::format("id, {}", owners.old_columns)), id) != ledger.number(own("checksum"), id))
      continue;
    if (checksum_of(ledger, of_lines(old_line_columns), id) == ledger.number(own("lines_checksum"), id)) {
      post_lines(ledger, owners, id);
      set("lines_checksum",
          checksum_of(ledger, of_lines(fmt::format("{}, {}", old_line_columns, new_line_columns)), id), id);
    }
    set("checksum", checksum_of(ledger, own(fmt::format("id, {}{}", owners.old_columns, owners.new_columns)), id), id);
  }
}

}  // namespace

void from_format_2(Ledger& ledger) {
  ledger.script(
      "ALTER TABLE closings ADD COLUMN format INTEGER NOT NULL DEFAULT 2;"
      "CREATE TABLE deliveries (id INTEGER PRIMARY KEY AUTOINCREMENT, closing INTEGER NOT NULL REFERENCES closings, "
      "statement TEXT NOT NULL, address TEXT NOT NULL, at INTEGER NOT NULL, user TEXT NOT NULL, checksum INTEGER NOT "
      "NULL);"
      "PRAGMA user_version = 3");
  convert(ledger, {"closings",
                   "month, start, end, closed_at, split_by, carries_from, event, terms, last_batch, last_name_batch, "
                   "hosts, lines_checksum, audit_checksum",
                   ", format", "invoice_lines", "closing"});
  convert(ledger,
          {"adjustments", "closing, cause, traced, event, terms, last_batch, last_name_batch, hosts, lines_checksum",
           "", "adjustment_lines", "adjustment"});
}

}  // namespace gpuacct
