#include "gpuacct/ledger/readings.h"

#include <algorithm>
#include <limits>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "stored_cluster.h"

namespace gpuacct {
namespace {

/// `630000,,120000@60-300`: a slot's value, with its extent if it is not whole; nothing for an empty one.
std::string encode_slots(const Reading& reading) {
  std::vector<std::string> parts;
  for (const Slot& slot : reading.slots) {
    const bool is_whole = slot.from == 0 && slot.until == Slot::length;
    parts.push_back(slot.empty() ? ""
                    : is_whole   ? std::to_string(slot.value)
                                 : fmt::format("{}@{}-{}", slot.value, slot.from, slot.until));
  }
  return join(parts, ",");
}

[[noreturn]] void fail_as_damaged(const Ledger& ledger) {
  fail("{}: it has a reading that makes no sense; restore it from a backup", ledger.path());
}

void decode_slots(const Ledger& ledger, std::string_view text, Reading& reading) {
  const auto number = [&](std::string_view digits, std::int64_t most) {
    const std::int64_t value = to_integer(digits).value_or(-1);
    if (value < 0 || value > most) fail_as_damaged(ledger);
    return value;
  };
  for (Slot& slot : reading.slots) {
    const std::string_view part = before(text, ",");
    text = after(text, ",");
    if (part.empty()) continue;
    const std::string_view extent = contains(part, "@") ? after(part, "@") : "0-300";
    slot = {static_cast<std::uint16_t>(number(before(extent, "-"), Slot::length)),
            static_cast<std::uint16_t>(number(after(extent, "-"), Slot::length)),
            static_cast<std::uint32_t>(number(before(part, "@"), std::numeric_limits<std::uint32_t>::max()))};
  }
}

constexpr std::string_view select_readings =
    "SELECT project, workload, node, device, gauge, start, product, mig, shared, memory_mib, slots FROM readings ";

Reading reading_at(const Ledger& ledger, const Rows& rows) {
  constexpr std::array gauges{Gauge::activity, Gauge::memory, Gauge::cpu};
  const auto* const gauge = std::ranges::find_if(gauges, [&](Gauge each) { return to_string(each) == rows.text(4); });
  if (gauge == gauges.end()) fail_as_damaged(ledger);
  Reading reading{rows.symbol(0),    rows.symbol(1), rows.symbol(2), rows.symbol(3),       *gauge,
                  {rows.integer(5)}, rows.symbol(6), rows.symbol(7), rows.integer(8) != 0, rows.integer(9)};
  decode_slots(ledger, rows.text(10), reading);
  return reading;
}

void store(Ledger& ledger, std::int64_t id, Reading reading) {
  static const std::string find =
      std::string(select_readings) +
      "WHERE cluster = ? AND start = ? AND project = ? AND workload = ? AND node = ? AND device = ? AND gauge = ?";
  const std::string gauge = to_string(reading.gauge);
  if (Rows rows =
          ledger.query(find, id, reading.start, reading.project, reading.workload, reading.node, reading.device, gauge);
      rows.next()) {
    const Reading known = reading_at(ledger, rows);
    reading.merge(known);
    if (reading == known) return;
  }
  ledger.run("REPLACE INTO readings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", id, reading.start, reading.project,
             reading.workload, reading.node, reading.device, gauge, reading.product, reading.mig,
             std::int64_t{reading.shared}, reading.memory_mib, encode_slots(reading));
}

/// A figure that is unknown is bound as -1, which loses to any other and is stored as null.
void store(Ledger& ledger, std::int64_t id, const Peak& peak) {
  ledger.run(
      "INSERT INTO peaks VALUES (?1, ?2, ?3, ?4, ?5, ?6, nullif(?7, -1), nullif(?8, -1), nullif(?9, -1), ?10) "
      "ON CONFLICT (cluster, project, workload, step, start) DO UPDATE SET end = max(end, ?6), "
      "activity = nullif(max(coalesce(activity, -1), ?7), -1), "
      "memory_mib = nullif(max(coalesce(memory_mib, -1), ?8), -1), "
      "cpu_time = nullif(max(coalesce(cpu_time, -1), ?9), -1), gpus = max(gpus, ?10)",
      id, peak.project, peak.workload, peak.step, peak.when, peak.activity.value_or(-1), peak.memory_mib.value_or(-1),
      peak.cpu_time.value_or(-1), peak.gpus);
}

void load(Ledger& ledger, std::int64_t id, Interval period, Cluster& cluster) {
  for (Rows rows = ledger.query(std::string(select_readings) + "WHERE cluster = ? AND start > ? AND start < ?", id,
                                period.start - hour, period.end);
       rows.next();) {
    cluster.history.readings.push_back(reading_at(ledger, rows));
  }
  for (Rows rows =
           ledger.query("SELECT project, workload, step, start, end, activity, memory_mib, cpu_time, gpus FROM peaks "
                        "WHERE end > ? AND start < ? AND cluster = ?",
                        period, id);
       rows.next();) {
    const auto figure = [&](int column) {
      return rows.is_null(column) ? std::nullopt : std::optional(rows.integer(column));
    };
    cluster.history.peaks.push_back({rows.symbol(0), std::string(rows.text(1)), rows.symbol(2), rows.interval(3),
                                     figure(5), figure(6), figure(7), rows.integer(8)});
  }
}

}  // namespace

void store_readings(Ledger& ledger, const Cluster& cluster, std::int64_t id) {
  for (const Reading& reading : cluster.history.readings) store(ledger, id, reading);
  for (const Peak& peak : cluster.history.peaks) store(ledger, id, peak);
}

void load_readings(Ledger& ledger, Interval period, const Terms& terms, std::vector<Cluster>& clusters) {
  for (const StoredCluster& stored : stored_clusters(ledger, terms)) {
    auto cluster = std::ranges::find_if(
        clusters, [&](const Cluster& each) { return each.name == stored.name && each.platform == stored.platform; });
    if (cluster == clusters.end())
      cluster = clusters.insert(cluster, {.name = stored.name, .platform = stored.platform});
    for (const std::int64_t id : stored.ids) {
      load(ledger, id, period, *cluster);
      if (ledger.number(
              "SELECT 1 FROM readings WHERE cluster = ?1 UNION ALL SELECT 1 FROM peaks WHERE cluster = ?1 LIMIT 1",
              id) != 0)
        cluster->topics.mark(Topic::readings);
    }
    unite(cluster->history.readings);
    unite(cluster->history.peaks);
  }
  std::ranges::stable_sort(clusters, {}, &Cluster::name);
}

}  // namespace gpuacct
