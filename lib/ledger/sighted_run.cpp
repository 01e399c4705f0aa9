#include "sighted_run.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "gpuacct/base/format.h"
#include "stored_values.h"

namespace gpuacct {
namespace {

/// The rows with the GPUs of request ?6, and other CPUs or memory.
constexpr const char* other_size =
    " AND start = ?5 AND request != ?6 AND (SELECT claims FROM requests WHERE id = request) = (SELECT claims FROM "
    "requests WHERE id = ?6)";

}  // namespace

SightedRun::SightedRun(Ledger& ledger, const std::vector<std::int64_t>& ids, const Usage& usage)
    : ledger_(ledger),
      usage_(usage),
      // What has a uid can be renamed.
      where_(usage.uid.empty() ? " WHERE workload = ?1" : " WHERE uid != ''") {
  where_ += fmt::format(" AND rank = ?2 AND project = ?3 AND uid = ?4 AND cluster IN ({})", fmt::join(ids, ","));
}

template <typename... More>
std::int64_t SightedRun::ask(const std::string& head, const std::string& tail, const More&... more) {
  return ledger_.number(head + where_ + tail, usage_.workload.view(), ranks::snapshots, usage_.project, usage_.uid,
                        usage_.when.start, more...);
}

bool SightedRun::update(std::int64_t request, Instant seen_until) {
  return usage_.ending == Ending::open ? update_running(request) : update_ended(request, seen_until);
}

bool SightedRun::update_running(std::int64_t request) {
  const Instant now = usage_.when.end;
  if (const std::int64_t row =
          ask("SELECT rowid FROM usage",
              " AND ending = 0 AND start <= ?5 AND end > ?5 ORDER BY end < ?6, abs(end - ?6)", now)) {
    ledger_.run("UPDATE usage SET request = ?, partition = ? WHERE rowid = ?", request, usage_.partition, row);
    return true;
  }
  const std::int64_t other = ask("SELECT rowid FROM usage", other_size, request);
  if (other == 0) return false;
  if (ask("SELECT request FROM usage", " AND start = ?5 AND end >= ?6 ORDER BY end", now) == request) return true;
  const std::int64_t last = ask("SELECT rowid FROM usage", " AND start = ?5 AND end < ?6 ORDER BY end DESC", now);
  if (ledger_.number("SELECT request FROM usage WHERE rowid = ?", last) == request) {
    ledger_.run("UPDATE usage SET end = ? WHERE rowid = ?", now, last);
  } else {
    ledger_.run(
        "INSERT INTO usage SELECT cluster, rank, project, workload, uid, user, partition, nodes, ?, stopped, ending, "
        "size_assumed, zone_offset, start, ? FROM usage WHERE rowid = ?",
        request, now, other);
  }
  return true;
}

bool SightedRun::update_ended(std::int64_t request, Instant seen_until) {
  const Instant end = usage_.when.end;
  const Instant last{ask("SELECT max(end) FROM usage", " AND start = ?5")};
  if (last.epoch == 0) return false;
  if (seen_until <= usage_.when.start)
    ask("UPDATE usage SET request = ?6, partition = ?7", " AND start = ?5", request, usage_.partition);
  if (usage_.ending == Ending::known) {
    ask("UPDATE usage SET ending = 0, end = CASE WHEN end = ?7 THEN ?6 ELSE min(end, ?6) END", " AND start = ?5", end,
        last);
  } else if (last < end) {
    ask("UPDATE usage SET end = ?6", " AND start = ?5 AND end = ?7 AND ending != 0", end, last);
  }
  return true;
}

Instant SightedRun::start_of_size(std::int64_t request) {
  return std::max(usage_.when.start, {ask("SELECT max(end) FROM usage", std::string(other_size) + " AND end < ?7",
                                          request, usage_.when.end)});
}

}  // namespace gpuacct
