#include "gpuacct/reports/quota_fit.h"

#include <algorithm>
#include <functional>
#include <set>

#include "columns.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/unicode.h"

namespace gpuacct {
namespace {

using namespace columns;

struct FitRow {
  const Fit& fit;
  const std::optional<Pooled>& pool;
};

Cell as_flag(FitVerdict verdict) { return verdict == FitVerdict::unknown ? Cell() : Cell(verdict == FitVerdict::yes); }

Cell level_of(const FitRow& row) {
  const Quota* const quota = row.fit.binds;
  if (quota == nullptr) return {};
  if (quota->reach.quota_class == QuotaClass::all) return "global";
  if (!quota->reach.region.empty()) return contains(quota->metric.str(), "FAMILY") ? "family" : "regional";
  if (quota->queue) return "queue";
  if (quota->measure.is_per_job()) return "job";
  if (!quota->reach.user.empty()) return "user";
  return quota->project == row.fit.project ? "project" : "shared";
}

template <auto Part>
Cell of_binding_limit(const FitRow& row) {
  return row.fit.binds != nullptr ? Cell(std::invoke(Part, *row.fit.binds)) : Cell();
}

std::string count_of(std::int64_t count, std::string_view noun) {
  return counted(static_cast<std::size_t>(count), noun);
}

std::string describe_pool(const Pooled& pool) {
  if (pool.verdict == FitVerdict::yes)
    return fmt::format("The pool carries the {} wanted at once.\n", count_of(pool.wanted, "job"));
  std::string text =
      fmt::format("The pool carries {} of the {} wanted at once", pool.carried, count_of(pool.wanted, "job"));
  if (pool.verdict == FitVerdict::unknown) return text + " for certain; the rest is unknown.\n";
  text += fmt::format(". It needs quota for {}", count_of(pool.more_gpus, "more GPU"));
  if (pool.more_projects)
    text +=
        fmt::format(", or {} with room for {} each", count_of(*pool.more_projects, "more project"), pool.per_project);
  return text + ".\n";
}

}  // namespace

Table fit_table(const FitReport& report) {
  std::vector<FitRow> rows;
  rows.reserve(report.fits.size());
  for (const Fit& fit : report.fits) rows.push_back({fit, report.pool});
  const auto is_unlimited = [](const Fit& fit) { return fit.verdict == FitVerdict::yes && !fit.jobs; };
  const std::string_view no_count = std::ranges::any_of(report.fits, is_unlimited) ? "-" : "?";
  const bool in_doubt = std::ranges::count(report.fits, FitVerdict::unknown, &Fit::verdict) > 0;
  return tabulate<FitRow>(
      {{cluster, [](const FitRow& r) -> Cell { return r.fit.cluster->name; }},
       {platform, [](const FitRow& r) -> Cell { return to_string(r.fit.cluster->platform); }},
       {project, [](const FitRow& r) -> Cell { return r.fit.project; }},
       {{"region", Kind::text, "The region, if the platform has regions", Shown::optional},
        [](const FitRow& r) -> Cell { return r.fit.region; }},
       {{"fits", Kind::flag, "Whether one job would pass every limit; null if unknown", Shown::always, false, "?"},
        [](const FitRow& r) { return as_flag(r.fit.verdict); }},
       {{"jobs", Kind::number, "How many would fit at once; null if unknown or unlimited", Shown::always, false,
         no_count},
        [](const FitRow& r) -> Cell { return r.fit.jobs; }},
       {{"unlimited", Kind::flag, "True if no limit applies to the number of jobs", Shown::wide},
        [](const FitRow& r) -> Cell { return r.fit.verdict == FitVerdict::yes && !r.fit.jobs; }},
       {{"binds", Kind::text, "The tightest limit: regional, family, global, project, shared, user, job or queue"},
        level_of},
       {shown(limit_scope, Shown::wide), of_binding_limit<&Quota::scope>},
       {limit_metric, of_binding_limit<&Quota::metric>},
       {{"limit", Kind::number, "Its size"}, of_binding_limit<&Quota::limit>},
       {{"used", Kind::number, "What counts against it"}, of_binding_limit<&Quota::used>},
       {{"free", Kind::number, "What is left of it", Shown::wide}, of_binding_limit<&Quota::free>},
       {{"note", Kind::text, "Why the answer is unknown, or what may narrow it",
         in_doubt ? Shown::always : Shown::optional},
        [](const FitRow& r) -> Cell { return r.fit.note; }},
       {{"raise", Kind::text, "The commands that ask for room for one job, or for all that the pool lacks",
         Shown::wide},
        [](const FitRow& r) -> Cell { return join(r.fit.raises, " && "); }},
       {{"pool_fits", Kind::flag, "With --jobs: whether all rows together carry them", Shown::wide},
        [](const FitRow& r) { return r.pool ? as_flag(r.pool->verdict) : Cell(); }},
       {{"pool_jobs", Kind::number, "With --jobs: how many they carry for certain", Shown::wide},
        [](const FitRow& r) { return r.pool ? Cell(r.pool->carried) : Cell(); }},
       {{"more_gpus", Kind::number, "With --jobs: the quota that the pool lacks", Shown::wide},
        [](const FitRow& r) {
          return r.pool && r.pool->verdict != FitVerdict::unknown ? Cell(r.pool->more_gpus) : Cell();
        }},
       {{"more_projects", Kind::number, "With --jobs: how many more projects like the smallest would do", Shown::wide},
        [](const FitRow& r) { return r.pool ? Cell(r.pool->more_projects) : Cell(); }},
       {{"queue", Kind::text, "The queue that the job would go through", Shown::optional},
        [](const FitRow& r) -> Cell { return r.fit.route.queue; }},
       {{"flavor", Kind::text, "The flavor that it would get there", Shown::optional},
        [](const FitRow& r) -> Cell { return r.fit.route.flavor; }},
       {shown(limit_borrowed, Shown::wide), of_binding_limit<&Quota::borrowed>}},
      rows);
}

std::string describe_fit(const FitReport& report) {
  std::string text = report.pool ? "\n" + describe_pool(*report.pool) : "";
  if (report.pool && report.pool->verdict != FitVerdict::no) return text;
  std::set<Symbol> with_room;
  for (const Fit& fit : report.fits) {
    if (fit.verdict == FitVerdict::yes) with_room.insert(fit.project);
  }
  for (const Fit& fit : report.fits) {
    if (fit.raises.empty() || (!report.pool && with_room.contains(fit.project))) continue;
    text += "\n" +
            printable(fmt::format("To ask for {} in {}{}:", report.pool ? "all of it" : "room", fit.project.str(),
                                  !fit.region.empty()       ? ", " + fit.region.str()
                                  : fit.route.queue.empty() ? ""
                                                            : ", queue " + fit.route.queue.str())) +
            "\n";
    for (const std::string& command : fit.raises) text += "    " + printable(command) + "\n";
    if (report.pool) break;
  }
  return text;
}

}  // namespace gpuacct
