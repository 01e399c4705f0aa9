#include "gpuacct/books/closings.h"

#include <algorithm>
#include <optional>
#include <string_view>

#include "gpuacct/base/hash.h"
#include "gpuacct/ledger/encoding.h"

namespace gpuacct {
namespace {

/// In the order in which a line is read and written. The cost follows from the rest, and is stored for other readers.
constexpr std::string_view line_columns =
    "cluster, platform, project, split, pi, institution, cost_code, project_id, kind, item, product, service_units, "
    "gpu_hours, exact_hours, hours, rate, currency, note, adjusts, repriced, start, end";

/// Reads a row's columns in turn.
class Cursor {
 public:
  explicit Cursor(const Rows& rows) : rows_(rows) {}

  std::string_view text() { return rows_.text(column_++); }
  Symbol symbol() { return Symbol(text()); }
  std::int64_t integer() { return rows_.integer(column_++); }
  Interval interval() { return {{integer()}, {integer()}}; }
  std::optional<Fraction> amount() {
    const int column = column_++;
    return rows_.is_null(column) ? std::nullopt : std::optional(Fraction::from_exact(rows_.text(column)));
  }

 private:
  const Rows& rows_;
  int column_ = 0;
};

InvoiceLine read_line(Cursor row) {
  InvoiceLine line;
  line.period = row.interval();
  line.cluster = row.symbol();
  line.platform = parse_platform(row.text());
  line.project = row.symbol();
  line.split = row.symbol();
  line.payer = {row.symbol(), row.symbol(), row.symbol(), row.symbol()};
  line.kind = parse_line_kind(row.text());
  line.item = row.symbol();
  line.product = decode_product(row.text());
  line.service_units = row.integer() != 0;
  line.gpu_hours = row.amount();
  line.exact_hours = row.amount().value_or(0);
  line.hours = row.amount().value_or(0);
  if (const auto rate = row.amount()) line.rate = Price{*rate};
  if (line.rate) line.cost = Money::charge(line.hours, *line.rate);
  line.currency = row.text();
  line.note = row.text();
  line.adjusts = row.text();
  line.repriced = row.integer() != 0;
  line.used = row.interval();
  return line;
}

void write_line(Ledger& ledger, std::int64_t closing, std::int64_t number, const InvoiceLine& line) {
  static const std::string sql = fmt::format(
      "INSERT INTO invoice_lines (closing, number, cost, {}) VALUES (?, ?, nullif(?, ''), "
      "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, ''), ?, ?, nullif(?, ''), ?, ?, ?, ?, ?, ?)",
      line_columns);
  ledger.run(sql, closing, number, line.cost ? line.cost->amount().decimal(2, 2) : "", line.cluster,
             to_string(line.platform), line.project, line.split, line.payer.pi, line.payer.institution,
             line.payer.cost_code, line.payer.project_id, to_string(line.kind), line.item, encode(line.product),
             std::int64_t{line.service_units}, line.gpu_hours ? line.gpu_hours->decimal(12) : "",
             line.exact_hours.decimal(12), line.hours.exact(), line.rate ? line.rate->per_hour.exact() : "",
             line.currency, line.note, line.adjusts, std::int64_t{line.repriced}, line.used);
}

std::vector<InvoiceLine> lines_where(Ledger& ledger, std::string_view condition, std::string_view month) {
  const std::string sql = fmt::format(
      "SELECT period_start, period_end, {} FROM invoice_lines JOIN (SELECT id, month, start AS period_start, end AS "
      "period_end FROM closings WHERE reopened_at IS NULL) ON id = closing WHERE {} ORDER BY closing, number",
      line_columns, condition);
  std::vector<InvoiceLine> lines;
  for (Rows rows = ledger.query(sql, month); rows.next();) lines.push_back(read_line(Cursor(rows)));
  return lines;
}

std::int64_t freeze(Ledger& ledger, const FrozenFiles& files) {
  const std::int64_t id = 1 + ledger.number("SELECT max(terms) FROM frozen_files");
  const auto add = [&](std::string_view role, const std::string& path) {
    ledger.run("INSERT INTO frozen_files VALUES (?, ?, ?, ?)", id, role, path,
               files.contents.contains(path) ? files.contents.at(path) : "");
  };
  add("config", files.config);
  for (const auto& [key, path] : files.tables) add(key, path);
  for (const auto& [path, content] : files.contents) {
    if (path != files.config) add("", path);
  }
  return id;
}

/// Of the period's virtual machines: their stays and moves up to the first after it, which tell their hosts, and how
/// many of their projects have a name.
std::string machines_digest(Ledger& ledger, Interval period) {
  if (ledger.number("SELECT EXISTS (SELECT 1 FROM placements) OR EXISTS (SELECT 1 FROM project_ids)") == 0) return "";
  const auto ask = [&](std::string_view select) {
    return ledger.number(
        fmt::format("WITH used AS (SELECT uid, project FROM usage WHERE end > ?1 AND start < ?2 AND uid != '') {}",
                    select),
        period);
  };
  return fmt::format(
      "{} {} {}",
      ask("SELECT sum(seen) FROM (SELECT CASE WHEN start < ?2 THEN sum(min(end, ?2) - max(start, 0)) ELSE min(start) "
          "END "
          "AS seen FROM placements WHERE uid IN (SELECT uid FROM used) GROUP BY uid, node = '', start < ?2)"),
      ask("SELECT sum(moved) FROM (SELECT CASE WHEN at < ?2 THEN sum(at) ELSE min(at) END AS moved FROM moves "
          "WHERE uid IN (SELECT uid FROM used) GROUP BY uid, at < ?2)"),
      ask("SELECT count(DISTINCT id) FROM project_ids WHERE id IN (SELECT project FROM used)"));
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
    Cursor row(rows);
    Closing& closing = all.emplace_back();
    closing.id = row.integer();
    closing.month = row.text();
    closing.period = row.interval();
    closing.closed_at = {row.integer()};
    closing.split_by = row.text();
    closing.tables_id = row.integer();
    closing.tables_id_in_force = row.integer();
    closing.settled = row.text();
  }
  return all;
}

std::vector<InvoiceLine> lines_of(Ledger& ledger, const Closing& closing) {
  return lines_where(ledger, "month = ?", closing.month);
}

std::vector<InvoiceLine> adjustments_to(Ledger& ledger, const Closing& closing) {
  return lines_where(ledger, "adjusts = ?", closing.month);
}

FrozenFiles frozen_files(Ledger& ledger, std::int64_t tables_id) {
  FrozenFiles files;
  for (Rows rows = ledger.query("SELECT role, path, content FROM frozen_files WHERE terms = ?", tables_id);
       rows.next();) {
    const std::string role(rows.text(0));
    const std::string path(rows.text(1));
    if (!role.empty()) (role == "config" ? files.config : files.tables[role]) = path;
    files.contents[path] = rows.text(2);
  }
  return files;
}

std::string usage_digest(Ledger& ledger, Interval period) {
  // A row adds the hash of what it says at its end, less that at its start, so joining rows changes no sum.
  const auto sum = [&](std::string_view table, std::string_view columns) {
    const auto count = static_cast<int>(std::ranges::count(columns, ',')) + 1;
    std::size_t total = 0;
    for (Rows rows = ledger.query(
             fmt::format("SELECT {}, start, end FROM {} WHERE end > ? AND start < ?", columns, table), period);
         rows.next();) {
      std::size_t said = 0;
      for (int column = 0; column < count; ++column) said = hash_of(said, TextHash()(rows.text(column)));
      const Interval when = rows.interval(count).clip(period);
      total += hash_of(said, when.end.epoch, 1) - hash_of(said, when.start.epoch, 1);
    }
    return total;
  };
  // A node's nearest descriptions on either side, and the nearest that name a product, tell what it had in between.
  const auto nearest = [&](const std::string& edge, const std::string& side) {
    return ledger.number("SELECT sum(edge) FROM (SELECT " + edge + " AS edge, ?1, ?2 FROM nodes WHERE " + side +
                             " GROUP BY cluster, node, origin, instr(pools, '\"product\"') > 0)",
                         period);
  };
  return fmt::format(
      "{} {} {} {} {} {} {}",
      sum("usage", "cluster, rank, project, workload, uid, partition, nodes, request, stopped, size_assumed"),
      sum("coverage", "cluster, rank"), sum("nodes", "cluster, node, origin, pools"),
      sum("labels", "cluster, project, workload, labels"), nearest("max(min(end, ?1))", "start < ?1"),
      nearest("min(max(start, ?2))", "end > ?2"), machines_digest(ledger, period));
}

void record_closing(Ledger& ledger, const Closing& closing, const FrozenFiles& files,
                    const std::vector<InvoiceLine>& lines) {
  ledger.run(
      "INSERT INTO closings (month, start, end, closed_at, split_by, terms, settled) VALUES (?, ?, ?, ?, ?, ?, ?)",
      closing.month, closing.period, closing.closed_at, closing.split_by, freeze(ledger, files),
      usage_digest(ledger, closing.period));
  const std::int64_t id = ledger.number("SELECT max(id) FROM closings");
  std::int64_t number = 0;
  for (const InvoiceLine& line : lines) write_line(ledger, id, ++number, line);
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
