#include "gpuacct/model/totals.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <set>
#include <unordered_map>

#include "gpuacct/base/text.h"
#include "gpuacct/base/time.h"
#include "tests.h"

namespace gpuacct::audit {
namespace {

/// The difference that is allowed for each project in each report, in seconds times units.
constexpr Seconds tolerance = minute;

/// A project and a resource.
using Key = std::pair<Symbol, Symbol>;

/// What a report says of one project's use of one unit.
struct Range {
  std::optional<Fraction> least;
  std::optional<Fraction> most;
  bool has_no_most = false;

  void take(const std::optional<Fraction>& amount) {
    has_no_most = has_no_most || !amount;
    if (!amount) return;
    least = std::min(least.value_or(*amount), *amount);
    most = std::max(most.value_or(*amount), *amount);
  }
};

/// Seconds times units.
struct Sums {
  Fraction ours;
  Fraction ours_early;  ///< Without the time that the scheduler may not have added up yet.
  Fraction least;
  Fraction most;
  bool is_listed = false;
  bool has_no_most = false;
};

struct Report {
  Interval when;
  Symbol source;
  Symbol advice;
  std::set<Unit> units;
  bool is_whole = false;
  std::map<Key, Sums> sums;
};

Unit unit_named(Symbol subject) {
  return {.resource = Symbol(before(subject.str(), ":")), .type = Symbol(after(subject.str(), ":"))};
}

Report report_of(const std::vector<const Witness*>& witnesses) {
  Report report{.when = witnesses.front()->when, .source = witnesses.front()->source};
  std::map<std::pair<Symbol, Symbol>, Range> ranges;
  for (const Witness* witness : witnesses) {
    report.units.insert(unit_named(witness->subject));
    if (!witness->advice.empty()) report.advice = witness->advice;
    if (witness->project.empty()) {
      report.is_whole = report.is_whole || witness->amount;
    } else {
      ranges[{witness->project, witness->subject}].take(witness->amount);
    }
  }
  // A resource's total (gpu) includes those of its types (gpu:a100).
  const auto is_in_another = [all = report.units](const Unit& unit) {
    return !unit.type.empty() && all.contains({.resource = unit.resource});
  };
  std::erase_if(report.units, is_in_another);
  for (const auto& [key, range] : ranges) {
    const Unit unit = unit_named(key.second);
    if (is_in_another(unit)) continue;
    Sums& sums = report.sums[{key.first, unit.resource}];
    sums.least += range.least.value_or(0);
    sums.most += range.most.value_or(0);
    sums.is_listed = true;
    sums.has_no_most = sums.has_no_most || range.has_no_most;
  }
  return report;
}

/// The reports that lie wholly within the period, in order of time; a report's totals cannot be cut. Of two that
/// overlap, the longer counts.
std::vector<Report> reports_in(const History& history, Interval period) {
  std::map<std::pair<Seconds, Interval>, std::vector<const Witness*>> longest_first;
  for (const Witness& witness : history.witnesses) {
    if (witness.kind == Witness::Kind::total && witness.when.clip(period) == witness.when)
      longest_first[{-witness.when.length(), witness.when}].push_back(&witness);
  }
  std::vector<Report> reports;
  IntervalSet taken;
  for (const auto& [key, witnesses] : longest_first) {
    Report report = report_of(witnesses);
    // An empty report proves nothing, since the scheduler also prints one for time that it has not added up yet.
    if (report.sums.empty() || taken.overlap(report.when) > 0) continue;
    taken.add(report.when);
    reports.push_back(std::move(report));
  }
  std::ranges::sort(reports, {}, &Report::when);
  return reports;
}

void add_ours(const History& history, std::vector<Report>& reports) {
  struct Held {
    Seconds all = 0;
    Seconds early = 0;
  };
  // The scheduler's sums trail its jobs, so the end of the last report may be missing from them.
  const Instant last = reports.back().when.end;
  const Instant known = history.coverage.empty() ? last : history.coverage.extent().end;
  const Interval early{.end = std::min(last, known) - totals_lag};
  std::vector<std::unordered_map<Symbol, std::unordered_map<const Request*, Held>>> held(reports.size());
  for (const Usage& usage : std::views::join(std::array{std::span(history.usage), std::span(history.stand_ins)})) {
    if (usage.request->claims.empty() || usage.project.empty()) continue;
    auto report = std::ranges::upper_bound(reports, usage.when.start, {}, [](const Report& r) { return r.when.end; });
    for (; report != reports.end() && report->when.start < usage.when.end; ++report) {
      Held& time = held[static_cast<std::size_t>(report - reports.begin())][usage.project][usage.request];
      time.all += usage.when.clip(report->when).length();
      time.early += usage.when.clip(report->when).clip(early).length();
    }
  }
  for (std::size_t index = 0; index < reports.size(); ++index) {
    Report& report = reports[index];
    for (const auto& [project, requests] : held[index]) {
      for (const auto& [request, time] : requests) {
        for (const Claim& claim : request->claims) {
          if (std::ranges::none_of(report.units, [&](const Unit& unit) { return unit.is_met_by(claim.unit); }))
            continue;
          Sums& sums = report.sums[{project, claim.unit.resource}];
          sums.ours += claim.units * time.all;
          sums.ours_early += claim.units * time.early;
        }
      }
    }
  }
}

/// One project's use of one resource, over all reports.
struct Outcome {
  Fraction ours;
  Fraction theirs;
  bool is_witnessed = false;
  bool is_trailing = false;
  bool is_short = false;  ///< In some report, our sum is less than the scheduler's.
  IntervalSet differs;
  Symbol advice;

  void add(const Report& report, const Sums& sums) {
    const bool is_less = sums.ours + tolerance < sums.least;
    const bool is_more = sums.ours > sums.most + tolerance;
    const bool may_be_left_out = sums.has_no_most || (!sums.is_listed && !report.is_whole);
    if (is_more && may_be_left_out) return;
    is_witnessed = true;
    ours += sums.ours;
    theirs += (sums.least + sums.most) / 2;
    is_trailing = is_trailing || is_more;
    is_short = is_short || is_less;
    if (!is_less && sums.ours_early <= sums.most + tolerance) return;
    differs.add(report.when);
    advice = report.advice;
  }
};

AuditRow outcome_row(Key key, const Outcome& outcome, Symbol source) {
  const auto [project, resource] = key;
  AuditRow row;
  row.test = AuditTest::totals;
  row.subject = project.str();
  row.project = project;
  row.unit = (resource.str() == "gpu" ? "GPU" : resource.str()) + "-hours";
  if (!outcome.is_witnessed) {
    row.verdict = Verdict::no_witness;
    row.note = fmt::format("{} shows only some of the jobs; run it for all accounts, as an operator", source.str());
    return row;
  }
  row.ours = to_hours(outcome.ours);
  row.theirs = to_hours(outcome.theirs);
  row.witness = source.str();
  if (outcome.differs.empty()) {
    if (outcome.is_trailing) row.note = fmt::format("{} had not added up its last hours yet", source.str());
    return row;
  }
  row.verdict = Verdict::differs;
  row.time = outcome.differs;
  row.note = fmt::format(
      "the jobs of {} add up to {} {}, and {} has {}, with the difference in {}; {}{}{}", project.str(),
      row.ours->decimal(2), row.unit, source.str(), row.theirs->decimal(2), to_string(outcome.differs.extent()),
      outcome.is_short ? "jobs are missing, unless that is a reservation's idle time: save them again as an operator, "
                         "including the earlier runs of requeued jobs"
                       : "a job's record is wrong, or the totals are out of date: save both outputs again",
      outcome.advice.empty() ? "" : "; ", outcome.advice.str());
  return row;
}

AuditRow row_without_witness(const Cluster& cluster, Interval period) {
  const auto reaches_out = [&](const Witness& witness) {
    return witness.kind == Witness::Kind::total && witness.when.clip(period) != witness.when;
  };
  AuditRow row;
  row.test = AuditTest::totals;
  row.verdict = Verdict::no_witness;
  row.note = fmt::format("{}add the output of \"{}\"",
                         std::ranges::any_of(cluster.history.witnesses, reaches_out)
                             ? "the scheduler's totals reach beyond the period; "
                             : "",
                         totals_command(cluster.platform));
  return row;
}

}  // namespace

void test_totals(const Cluster& cluster, Interval period, Audit& rows) {
  if (totals_command(cluster.platform).empty() || !has_history(cluster)) return;
  std::vector<Report> reports = reports_in(cluster.history, period);
  if (reports.empty()) return rows.push_back(row_without_witness(cluster, period));
  add_ours(cluster.history, reports);
  std::map<Key, Outcome> outcomes;
  for (const Report& report : reports) {
    for (const auto& [key, sums] : report.sums) {
      if (sums.ours > 0 || sums.least > 0) outcomes[key].add(report, sums);
    }
  }
  const Symbol source = reports.front().source;
  for (const auto& [key, outcome] : outcomes) rows.push_back(outcome_row(key, outcome, source));
  if (!outcomes.empty()) return;
  rows.push_back({.test = AuditTest::totals, .ours = 0, .theirs = 0, .unit = "GPU-hours", .witness = source.str()});
}

}  // namespace gpuacct::audit
