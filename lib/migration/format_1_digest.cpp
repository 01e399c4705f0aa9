#include <algorithm>
#include <cstring>

#include "format_1.h"

/// The digest that format 1 kept of a closed month's history, with the hashes as they were. None of it may change.
namespace gpuacct::format_1 {
namespace {

std::uint64_t folded(std::initializer_list<std::uint64_t> numbers) {
  std::uint64_t hash = 0;
  for (const std::uint64_t number : numbers) {
    hash = (hash ^ number) * 0x9e3779b97f4a7c15ULL;
    hash ^= hash >> 32U;
  }
  return hash;
}

std::uint64_t hash_of_text(std::string_view text) {
  const std::size_t size = text.size();
  const auto word = [&](std::size_t at, std::size_t bytes) {
    std::uint64_t number = 0;
    std::memcpy(&number, text.data() + at, bytes);
    return number;
  };
  if (size == 0) return folded({0, 0, 0});
  if (size < 4) return folded({size, word(0, 1) << 8U | word(size / 2, 1), word(size - 1, 1)});
  const std::size_t width = size < 8 ? 4 : 8;
  std::uint64_t hash = folded({size, word(0, width), word(size - width, width)});
  for (std::size_t at = 8; at + 8 < size; at += 8) hash = folded({hash ^ word(at, 8)});
  return hash;
}

std::uint64_t sum_of_rows(Ledger& ledger, Interval period, std::string_view table, std::string_view columns) {
  const auto count = static_cast<int>(std::ranges::count(columns, ',')) + 1;
  std::uint64_t total = 0;
  for (Rows rows = ledger.query(
           fmt::format("SELECT {}, start, end FROM old_{} WHERE end > ? AND start < ?", columns, table), period);
       rows.next();) {
    std::uint64_t said = 0;
    for (int column = 0; column < count; ++column) said = folded({said, hash_of_text(rows.text(column))});
    const Interval when = rows.interval(count).clip(period);
    total += folded({said, static_cast<std::uint64_t>(when.end.epoch), 1}) -
             folded({said, static_cast<std::uint64_t>(when.start.epoch), 1});
  }
  return total;
}

std::string digest_of_machines(Ledger& ledger, Interval period) {
  if (ledger.number("SELECT EXISTS (SELECT 1 FROM old_placements) OR EXISTS (SELECT 1 FROM old_project_ids)") == 0)
    return "";
  const auto ask = [&](std::string_view select) {
    return ledger.number(
        fmt::format("WITH used AS (SELECT uid, project FROM old_usage WHERE end > ?1 AND start < ?2 AND uid != '') {}",
                    select),
        period);
  };
  return fmt::format(
      "{} {} {}",
      ask("SELECT sum(seen) FROM (SELECT CASE WHEN start < ?2 THEN sum(min(end, ?2) - max(start, 0)) ELSE min(start) "
          "END AS seen FROM old_placements WHERE uid IN (SELECT uid FROM used) GROUP BY uid, node = '', start < ?2)"),
      ask("SELECT sum(moved) FROM (SELECT CASE WHEN at < ?2 THEN sum(at) ELSE min(at) END AS moved FROM old_moves "
          "WHERE uid IN (SELECT uid FROM used) GROUP BY uid, at < ?2)"),
      ask("SELECT count(DISTINCT id) FROM old_project_ids WHERE id IN (SELECT project FROM used)"));
}

std::string digest_of(Ledger& ledger, Interval period) {
  const auto nearest = [&](const std::string& edge, const std::string& side) {
    return ledger.number("SELECT sum(edge) FROM (SELECT " + edge + " AS edge, ?1, ?2 FROM old_nodes WHERE " + side +
                             " GROUP BY cluster, node, origin, instr(pools, '\"product\"') > 0)",
                         period);
  };
  return fmt::format(
      "{} {} {} {} {} {} {}",
      sum_of_rows(ledger, period, "usage",
                  "cluster, rank, project, workload, uid, partition, nodes, request, stopped, size_assumed"),
      sum_of_rows(ledger, period, "coverage", "cluster, rank"),
      sum_of_rows(ledger, period, "nodes", "cluster, node, origin, pools"),
      sum_of_rows(ledger, period, "labels", "cluster, project, workload, labels"),
      nearest("max(min(end, ?1))", "start < ?1"), nearest("min(max(start, ?2))", "end > ?2"),
      digest_of_machines(ledger, period));
}

}  // namespace

bool is_settled(Ledger& ledger, Interval period, const std::string& digest) {
  // The digest overlooked that holders who chose their part of a card bear on the 31 days around them.
  const bool has_portions_near =
      ledger.number(R"(SELECT 1 FROM old_usage WHERE end > ? AND start < ? AND rank < ? AND request IN
                       (SELECT id FROM old_requests WHERE claims LIKE '%"portion":%'))",
                    Interval{period.start - 31 * day, period.end + 31 * day}, snapshots) != 0;
  return !has_portions_near && digest == digest_of(ledger, period);
}

}  // namespace gpuacct::format_1
