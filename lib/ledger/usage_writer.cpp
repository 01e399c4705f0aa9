#include "usage_writer.h"

#include <string>
#include <string_view>

#include "gpuacct/base/hostlist.h"
#include "gpuacct/ledger/encoding.h"
#include "sighted_run.h"
#include "stored_values.h"

namespace gpuacct {
namespace {

static_assert(no_zone_offset == -128 && quarter_hour == 900, "The SQL has these numbers.");

/// Its account may have been corrected too, and an output need not name the nodes.
constexpr std::string_view same_run_at_other_start =
    " FROM usage INDEXED BY usage_by_workload WHERE workload = ?1 AND cluster = ?2 AND (nodes IN (?3, '') OR ?3 = '')"
    " AND request = ?4 AND start != ?5";
/// Beside a copy with sure times, one from a wrong zone has its length, and is whole quarters of an hour away. Rows
/// that touch are the pieces of a run that was cut to windows.
constexpr std::string_view shifted =
    " AND ending = 0 AND ?7 = 0 AND end - start = ?6 - ?5 AND abs(start - ?5) <= 26 * 3600 AND (start - ?5) % 900 = 0"
    " AND start != ?6 AND end != ?5";

std::int64_t stored(Ending ending) { return static_cast<std::int64_t>(ending); }

}  // namespace

UsageWriter::UsageWriter(Ledger& ledger, std::int64_t cluster)
    : ledger_(ledger),
      cluster_(cluster),
      table_(ledger, "usage",
             {"workload", "cluster", "rank", "project", "uid", "user", "partition", "nodes", "request", "stopped",
              "ending", "size_assumed", "zone_offset"}) {}

std::int64_t UsageWriter::request_id(const Request* request) {
  const auto [entry, is_new] = requests_.try_emplace(request);
  if (!is_new) return entry->second;
  const auto with_values = [&](const std::string& sql) {
    return ledger_.number(sql, request->cpus.exact(), request->memory.exact(), encode(request->claims));
  };
  with_values("INSERT OR IGNORE INTO requests (cpus, memory, claims) VALUES (?, ?, ?)");
  return entry->second = with_values("SELECT id FROM requests WHERE cpus = ? AND memory = ? AND claims = ?");
}

Symbol UsageWriter::nodes_as_stored(const Usage& usage) {
  if (usage.nodes.str().find_first_of(",[") == std::string::npos) return usage.nodes;
  for (Rows rows =
           ledger_.query("SELECT nodes FROM usage INDEXED BY usage_by_workload WHERE workload = ? AND cluster = ?",
                         usage.workload.view(), cluster_);
       rows.next();) {
    if (same_hosts(rows.text(0), usage.nodes.str())) return rows.symbol(0);
  }
  return usage.nodes;
}

void UsageWriter::insert(const Usage& usage, Interval when, std::int64_t rank, std::int64_t request) {
  const auto add = [&](const auto&... fact) {
    // The start of an open row says which of the rows that have ended it comes after.
    if (usage.ending == Ending::open && rank < ranks::snapshots) return table_.add_keeping_start(when, fact...);
    // Rows of assumed sizes meet at a resize, and must stay apart there.
    table_.add(when, usage.size_assumed ? -1 : 0, fact...);
  };
  add(usage.workload.view(), cluster_, rank, usage.project, usage.uid, usage.user, usage.partition,
      nodes_as_stored(usage), request, std::int64_t{usage.stopped}, stored(usage.ending),
      std::int64_t{usage.size_assumed}, std::int64_t{usage.zone_offset});
}

void UsageWriter::add(const Usage& usage, Interval when, std::int64_t rank) {
  static const std::string has_sure_copy =
      fmt::format("SELECT 1{}{} AND zone_offset = -128", same_run_at_other_start, shifted);
  const std::int64_t request = request_id(usage.request);
  if (usage.zone_offset != no_zone_offset &&
      ledger_.number(has_sure_copy, usage.workload.view(), cluster_, nodes_as_stored(usage), request, when,
                     stored(usage.ending)) != 0) {
    return;
  }
  insert(usage, when, rank, request);
}

void UsageWriter::remove_shifted_copies(const std::vector<Usage>& batch) {
  if (ledger_.number("SELECT 1 FROM usage WHERE zone_offset != -128 AND cluster = ? LIMIT 1", cluster_) == 0) return;
  const std::string head = fmt::format("DELETE{} AND zone_offset != -128", same_run_at_other_start);
  const std::string by_length = head + std::string(shifted);
  const std::string by_wall_clock = head + " AND start + 900 * zone_offset = ?6 AND (ending = 1 OR ?7 != 1)";
  for (const Usage& usage : batch) {
    const bool is_sure = usage.zone_offset == no_zone_offset;
    ledger_.run(is_sure ? by_length : by_wall_clock, usage.workload.view(), cluster_, nodes_as_stored(usage),
                request_id(usage.request), usage.when.start,
                is_sure ? usage.when.end : usage.when.start + usage.zone_offset * quarter_hour, stored(usage.ending));
  }
}

void UsageWriter::correct_accounts(const std::vector<Usage>& batch) {
  for (const Usage& usage : batch) {
    ledger_.run(
        "UPDATE usage INDEXED BY usage_by_workload SET project = ?1 WHERE workload = ?2 AND cluster = ?3 AND project "
        "!= ?1 AND (nodes IN (?4, '') OR ?4 = '' OR start = ?5) AND end > ?5 AND start < ?6",
        usage.project, usage.workload.view(), cluster_, nodes_as_stored(usage), usage.when);
  }
}

void UsageWriter::add_sighting(const Usage& usage, Instant seen_until, const std::vector<std::int64_t>& ids) {
  const std::int64_t request = request_id(usage.request);
  if (!SightedRun(ledger_, ids, usage).update(request, seen_until))
    insert(usage, usage.when, ranks::snapshots, request);
}

void UsageWriter::settle_open_rows() {
  struct Open {
    std::int64_t row;
    Interval when;
  };
  std::vector<Open> all;
  for (Rows rows = ledger_.query("SELECT rowid, start, end FROM usage WHERE ending = 1 AND cluster = ? AND rank < ?",
                                 cluster_, ranks::snapshots);
       rows.next();) {
    all.push_back({rows.integer(0), rows.interval(1)});
  }
  for (const Open& open : all) {
    // A row of a worse rank would not count in its place.
    std::vector<Usage> others;
    for (Rows rows = ledger_.query(
             "SELECT b.start, b.end, b.ending FROM usage a JOIN usage b USING (workload, cluster, uid) "
             "WHERE a.rowid = ? AND b.end >= a.start AND b.rank <= a.rank AND (b.project = a.project OR uid != '')",
             open.row);
         rows.next();) {
      others.push_back({.when = rows.interval(0), .ending = static_cast<Ending>(rows.integer(2))});
    }
    const std::vector<Usage> left = settle({.when = open.when, .ending = Ending::open}, others);
    if (left.size() == 1 && left.front().when == open.when && left.front().ending == Ending::open) continue;
    for (const Usage& part : left) {
      ledger_.run(
          "INSERT INTO usage SELECT cluster, rank, project, workload, uid, user, partition, nodes, request, stopped, "
          "?, size_assumed, zone_offset, ?, ? FROM usage WHERE rowid = ?",
          stored(part.ending), part.when, open.row);
    }
    ledger_.run("DELETE FROM usage WHERE rowid = ?", open.row);
  }
}

}  // namespace gpuacct
