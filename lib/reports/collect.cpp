#include "gpuacct/reports/collect.h"

#include <algorithm>
#include <string_view>

#include "columns.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/unicode.h"

namespace gpuacct {
namespace {

using namespace columns;

/// More rows than this are a mistyped year.
constexpr Seconds longest_period = 3660 * day;

/// One day, or several in one state.
struct Days {
  const Coverage* of;
  std::string date;
  Interval when;
  std::int64_t count = 1;

  [[nodiscard]] Seconds covered() const { return of->sure.overlap(when) + of->by_snapshots.overlap(when); }
  [[nodiscard]] std::string_view state() const {
    if (of->doubtful.overlap(when) > 0) return "doubtful";
    if (covered() < when.length()) return covered() == 0 ? "missing" : "partial";
    return of->by_snapshots.overlap(when) > 0 ? "snapshots" : "complete";
  }
};

Cell bound(const IntervalSet& covered, Instant Interval::* end) {
  const Instant at = covered.extent().*end;
  return covered.empty() || at == distant_past ? Cell() : Cell(at);
}

std::string short_origin(std::string_view origin) {
  constexpr std::size_t widest = 30;
  std::vector<std::string> names;
  for (const std::string_view name : split(origin, ','))
    names.emplace_back(trim(contains(name, "://") ? name : name.substr(name.rfind('/') + 1)));
  return shorten(join(names, ", "), widest);
}

}  // namespace

Table collected_table(const std::vector<Collected>& collected) {
  return tabulate<Collected>(
      {{shown(cluster, Shown::always), [](const Collected& c) -> Cell { return c.cluster; }},
       {shown(platform, Shown::always), [](const Collected& c) -> Cell { return to_string(c.platform); }},
       {{"from", Kind::time, "The first instant covered; null for a snapshot"},
        [](const Collected& c) { return bound(c.covered, &Interval::start); }},
       {{"until", Kind::time, "The end of the time covered"},
        [](const Collected& c) { return bound(c.covered, &Interval::end); }},
       {{"records", Kind::number, "Intervals read, whether or not the ledger had them"},
        [](const Collected& c) -> Cell { return c.records; }},
       {{"batches", Kind::number, "The batches added; 0 if the ledger already had all of the data"},
        [](const Collected& c) -> Cell { return c.batches; }}},
      collected);
}

Table batch_table(const std::vector<BatchSummary>& batches, bool short_origins) {
  using Row = BatchSummary;
  return tabulate<Row>(
      {{{"batch", Kind::number, "Its number, for --retract"}, [](const Row& b) -> Cell { return b.id; }},
       {{"collected", Kind::time, "When it was stored"}, [](const Row& b) -> Cell { return b.collected; }},
       {shown(cluster, Shown::always), [](const Row& b) -> Cell { return b.cluster; }},
       {{"origin", Kind::text, "Its source or files; shortened on a terminal, unless -o or --columns is given"},
        [=](const Row& b) -> Cell { return short_origins ? short_origin(b.origin) : b.origin; }},
       {{"from", Kind::time, "The first instant covered"},
        [](const Row& b) { return bound(b.covered, &Interval::start); }},
       {{"until", Kind::time, "The end of the time covered"},
        [](const Row& b) { return bound(b.covered, &Interval::end); }},
       {{"records", Kind::number, "The number of usage intervals; if there are none, of nodes and readings"},
        [](const Row& b) -> Cell { return b.records; }},
       {{"state", Kind::text, "complete, doubtful or retracted"},
        [](const Row& b) -> Cell { return b.retraction      ? "retracted"
                                          : b.doubt.empty() ? "complete"
                                                            : "doubtful"; }},
       {platform, [](const Row& b) -> Cell { return to_string(b.platform); }},
       {{"observed", Kind::time, "When its data was observed; if two batches disagree, the later one counts",
         Shown::wide},
        [](const Row& b) { return b.observed > Instant() ? Cell(b.observed) : Cell(); }},
       {{"retracted", Kind::time, "When it was retracted", Shown::wide},
        [](const Row& b) { return b.retraction ? Cell(b.retraction->at) : Cell(); }},
       {{"user", Kind::text, "Who retracted it", Shown::wide},
        [](const Row& b) -> Cell { return b.retraction ? b.retraction->user : ""; }},
       {{"reason", Kind::text, "Why it was retracted, or else why it is doubtful", Shown::wide},
        [](const Row& b) -> Cell { return b.retraction ? b.retraction->reason : b.doubt; }}},
      batches);
}

Table coverage_table(const std::vector<Coverage>& clusters, std::optional<Interval> period, const TimeZone& zone,
                     Instant now) {
  if (period && period->clip({.end = now}).length() > longest_period)
    fail("--status shows at most ten years; check the period");
  std::vector<Days> days;
  for (const Coverage& each : clusters) {
    Instant first = now;
    for (const IntervalSet* time : {&each.sure, &each.doubtful, &each.by_snapshots}) {
      if (!time->empty()) first = std::min(first, time->extent().start);
    }
    const Instant last_month = zone.month_of(zone.month_of(now).start - 1).start;
    Interval rest =
        period.value_or(Interval{.start = zone.day_of(std::max(first, last_month)).start}).clip({.end = now});
    for (; !rest.empty(); rest.start = days.back().when.end) {
      const Days next{&each, zone.date(rest.start), rest.clip(zone.day_of(rest.start))};
      if (period || days.empty() || days.back().of != &each || days.back().state() != next.state()) {
        days.push_back(next);
        continue;
      }
      days.back().when.end = next.when.end;
      ++days.back().count;
    }
  }
  return tabulate<Days>({{shown(cluster, Shown::always), [](const Days& d) -> Cell { return d.of->cluster; }},
                         {platform, [](const Days& d) -> Cell { return to_string(d.of->platform); }},
                         {{"day", Kind::text, "With --status: the row's first date, in the configured time zone"},
                          [](const Days& d) -> Cell { return d.date; }},
                         {{"days", Kind::number, "With --status: the days in the row, which is 1 if a period is given"},
                          [](const Days& d) -> Cell { return d.count; }},
                         {{"state", Kind::text, "With --status: complete, snapshots, partial, doubtful or missing"},
                          [](const Days& d) -> Cell { return std::string(d.state()); }},
                         {{"covered_hours", Kind::number, "With --status: time for which the ledger has all usage"},
                          [](const Days& d) -> Cell { return to_hours(d.covered()); }},
                         {summed("missing_hours", "With --status: the rest of the row's days, up to now"),
                          [](const Days& d) -> Cell { return to_hours(d.when.length() - d.covered()); }}},
                        days);
}

}  // namespace gpuacct
