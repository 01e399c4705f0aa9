#include "gpuacct/reports/collection.h"

#include <algorithm>

#include "columns.h"

namespace gpuacct {
namespace {

using namespace columns;

struct Day {
  const Coverage* of;
  std::string date;
  Interval when;

  [[nodiscard]] Seconds covered() const { return of->sure.overlap(when) + of->by_snapshots.overlap(when); }
  [[nodiscard]] const char* status() const {
    if (of->doubtful.overlap(when) > 0) return "doubtful";
    if (covered() < when.length()) return covered() == 0 ? "missing" : "partial";
    return of->by_snapshots.overlap(when) > 0 ? "snapshots" : "complete";
  }
};

Cell bound(const Collected& collected, Instant Interval::* end) {
  const Instant at = collected.covered.extent().*end;
  return collected.covered.empty() || at == distant_past ? Cell() : Cell(at);
}

}  // namespace

Table collected_table(const std::vector<Collected>& collected) {
  return tabulate<Collected>(
      {{shown(cluster, Shown::always), [](const Collected& c) -> Cell { return c.cluster; }},
       {shown(platform, Shown::always), [](const Collected& c) -> Cell { return to_string(c.platform); }},
       {{"from", Kind::time, "The first instant covered; null for a snapshot"},
        [](const Collected& c) { return bound(c, &Interval::start); }},
       {{"until", Kind::time, "The end of the time covered"},
        [](const Collected& c) { return bound(c, &Interval::end); }},
       {{"records", Kind::number, "Intervals read, whether or not the ledger had them"},
        [](const Collected& c) -> Cell { return c.records; }}},
      collected);
}

Table coverage_table(const std::vector<Coverage>& clusters, std::optional<Interval> period, const TimeZone& zone,
                     Instant now) {
  std::vector<Day> days;
  for (const Coverage& each : clusters) {
    Instant first = now;
    for (const IntervalSet* time : {&each.sure, &each.doubtful, &each.by_snapshots}) {
      if (!time->empty()) first = std::min(first, time->extent().start);
    }
    const Instant last_month = zone.month_of(zone.month_of(now).start - 1).start;
    Interval rest =
        period.value_or(Interval{.start = zone.day_of(std::max(first, last_month)).start}).clip({.end = now});
    for (; !rest.empty(); rest.start = days.back().when.end) {
      days.push_back({&each, zone.date(rest.start), rest.clip(zone.day_of(rest.start))});
    }
  }
  return tabulate<Day>(
      {{shown(cluster, Shown::always), [](const Day& d) -> Cell { return d.of->cluster; }},
       {platform, [](const Day& d) -> Cell { return to_string(d.of->platform); }},
       {{"day", Kind::text, "The date in the configured time zone"}, [](const Day& d) -> Cell { return d.date; }},
       {{"status", Kind::text, "complete, snapshots, partial, doubtful or missing"},
        [](const Day& d) -> Cell { return d.status(); }},
       {{"covered_hours", Kind::number, "Time for which the ledger has all usage"},
        [](const Day& d) -> Cell { return to_hours(d.covered()); }},
       {summed("missing_hours", "The rest of the day, up to now"),
        [](const Day& d) -> Cell { return to_hours(d.when.length() - d.covered()); }}},
      days);
}

}  // namespace gpuacct
