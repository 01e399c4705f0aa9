#include "gpuacct/ledger/closings.h"

#include "encoding.h"

namespace gpuacct {
namespace {

std::vector<InvoiceLine> lines_where(Ledger& ledger, const std::string& condition, std::string_view month) {
  std::vector<InvoiceLine> lines;
  for (Rows rows = ledger.query(
           "SELECT c.start, c.end, cluster, platform, project, split, pi, institution, cost_code, kind, item, "
           "product, service_units, gpu_hours, exact_hours, hours, rate, currency, note, adjusts, l.start, l.end, "
           "project_id "
           "FROM invoice_lines l JOIN closings c ON c.id = closing WHERE reopened_at IS NULL AND " +
               condition + " ORDER BY closing, number",
           month);
       rows.next();) {
    const auto amount = [&](int column) { return Fraction::from_exact(rows.text(column)); };
    InvoiceLine line{.period = rows.interval(0),
                     .cluster = rows.symbol(2),
                     .platform = parse_platform(rows.text(3)),
                     .project = rows.symbol(4),
                     .split = rows.symbol(5),
                     .payer = {rows.symbol(6), rows.symbol(7), rows.symbol(8), rows.symbol(22)},
                     .kind = parse_line_kind(rows.text(9)),
                     .item = rows.symbol(10),
                     .product = decode_product(rows.text(11)),
                     .service_units = rows.integer(12) != 0,
                     .exact_hours = amount(14),
                     .hours = amount(15),
                     .currency = std::string(rows.text(17)),
                     .note = std::string(rows.text(18)),
                     .adjusts = std::string(rows.text(19)),
                     .used = rows.interval(20)};
    if (!rows.is_null(13)) line.gpu_hours = amount(13);
    if (!rows.is_null(16)) line.rate = Price{amount(16)};
    if (line.rate) line.cost = Money::charge(line.hours, *line.rate);
    lines.push_back(std::move(line));
  }
  return lines;
}

std::int64_t freeze(Ledger& ledger, const FrozenFiles& files) {
  const std::int64_t terms = 1 + ledger.number("SELECT max(terms) FROM frozen_files");
  const auto add = [&](std::string_view role, const std::string& path) {
    ledger.run("INSERT INTO frozen_files VALUES (?, ?, ?, ?)", terms, role, path,
               files.contents.contains(path) ? files.contents.at(path) : "");
  };
  add("config", files.config);
  for (const auto& [key, path] : files.tables) add(key, path);
  for (const auto& [path, content] : files.contents) {
    if (path != files.config) add("", path);
  }
  return terms;
}

void record_event(Ledger& ledger, Instant at, std::string_view action, const Closing& closing) {
  ledger.run("INSERT INTO events VALUES (?, ?, ?)", at, action, closing.month);
}

}  // namespace

std::vector<Closing> closed_months(Ledger& ledger) {
  std::vector<Closing> all;
  for (Rows rows = ledger.query(
           "SELECT id, month, start, end, closed_at, split_by, terms, coalesce(adjusted_terms, terms), settled "
           "FROM closings WHERE reopened_at IS NULL ORDER BY start");
       rows.next();) {
    all.push_back({rows.integer(0),
                   std::string(rows.text(1)),
                   rows.interval(2),
                   {rows.integer(4)},
                   std::string(rows.text(5)),
                   rows.integer(6),
                   rows.integer(7),
                   std::string(rows.text(8))});
  }
  return all;
}

std::vector<InvoiceLine> lines_of(Ledger& ledger, const Closing& closing) {
  return lines_where(ledger, "month = ?", closing.month);
}

std::vector<InvoiceLine> adjustments_to(Ledger& ledger, const Closing& closing) {
  return lines_where(ledger, "adjusts = ?", closing.month);
}

FrozenFiles frozen_files(Ledger& ledger, std::int64_t terms) {
  FrozenFiles files;
  for (Rows rows = ledger.query("SELECT role, path, content FROM frozen_files WHERE terms = ?", terms); rows.next();) {
    const std::string role(rows.text(0));
    const std::string path(rows.text(1));
    if (!role.empty()) (role == "config" ? files.config : files.tables[role]) = path;
    files.contents[path] = rows.text(2);
  }
  return files;
}

std::string usage_digest(Ledger& ledger, Interval period) {
  // Sums of time, so that it stays the same when rows are merely joined.
  const std::string length = "min(end, ?2) - max(start, ?1)";
  const std::string in_period = " WHERE end > ?1 AND start < ?2";
  return fmt::format(
      "{} {} {} {}", ledger.number("SELECT sum(" + length + ") FROM usage" + in_period, period),
      ledger.number("SELECT sum((" + length + ") * (request % 997 + rank)) FROM usage" + in_period, period),
      ledger.number("SELECT sum(" + length + ") FROM coverage" + in_period, period),
      ledger.number("SELECT sum(" + length + ") FROM nodes" + in_period, period));
}

void record_closing(Ledger& ledger, const Closing& closing, const FrozenFiles& files,
                    const std::vector<InvoiceLine>& lines) {
  ledger.run(
      "INSERT INTO closings (month, start, end, closed_at, split_by, terms, settled) VALUES (?, ?, ?, ?, ?, ?, ?)",
      closing.month, closing.period, closing.closed_at, closing.split_by, freeze(ledger, files),
      usage_digest(ledger, closing.period));
  const std::int64_t id = ledger.number("SELECT max(id) FROM closings");
  std::int64_t number = 0;
  for (const InvoiceLine& line : lines) {
    ledger.run(
        "INSERT INTO invoice_lines VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, ''), ?, ?, nullif(?, ''), "
        "nullif(?, ''), ?, ?, ?, ?, ?, ?)",
        id, ++number, line.cluster, to_string(line.platform), line.project, line.split, line.payer.pi,
        line.payer.institution, line.payer.cost_code, to_string(line.kind), line.item, encode(line.product),
        std::int64_t{line.service_units}, line.gpu_hours ? line.gpu_hours->decimal(12) : "",
        line.exact_hours.decimal(12), line.hours.exact(), line.rate ? line.rate->per_hour.exact() : "",
        line.cost ? line.cost->amount().decimal(2, 2) : "", line.currency, line.note, line.adjusts, line.used,
        line.payer.project_id);
  }
  record_event(ledger, closing.closed_at, "close", closing);
}

void record_settled(Ledger& ledger, const Closing& closing) {
  ledger.run("UPDATE closings SET settled = ? WHERE id = ?", usage_digest(ledger, closing.period), closing.id);
}

void record_repricing(Ledger& ledger, const Closing& closing, const FrozenFiles& files, Instant now) {
  ledger.run("UPDATE closings SET adjusted_terms = ?, settled = '' WHERE id = ?", freeze(ledger, files), closing.id);
  record_event(ledger, now, "adjust", closing);
}

void record_reopening(Ledger& ledger, const Closing& closing, Instant now) {
  // The corrections that it carried are owed again.
  ledger.run("UPDATE closings SET settled = '' WHERE month IN (SELECT adjusts FROM invoice_lines WHERE closing = ?)",
             closing.id);
  ledger.run("UPDATE closings SET reopened_at = ? WHERE id = ?", now, closing.id);
  record_event(ledger, now, "reopen", closing);
}

}  // namespace gpuacct
