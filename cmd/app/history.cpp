#include "app/history.h"

#include <algorithm>

#include "app/inputs.h"
#include "app/ledger.h"
#include "app/site_tables.h"
#include "app/sources.h"
#include "gpuacct/base/text.h"
#include "gpuacct/billing/coverage.h"
#include "gpuacct/ledger/history.h"

namespace gpuacct::cmd {
namespace {

void check_coverage(Context& context, const Cluster& cluster, Interval period) {
  if (!has_history(cluster)) {
    if (!cluster.topics.has(Topic::nodes) && !cluster.topics.has(Topic::holdings)) return;
    context.notes.incomplete({"no-history", cluster.name},
                             "{}: the input has its present state and none of its history, so it is left out",
                             cluster.name.str());
    return;
  }
  report_gaps(cluster, period.clip({.end = context.now}), context.terms(), context.notes);
  const auto in_period = [&](const Usage& usage) { return usage.when.overlaps(period); };
  if (!cluster.history.usage.empty() && std::ranges::none_of(cluster.history.usage, in_period)) {
    context.notes.warn({"no-usage-in-period", cluster.name},
                       "{}: none of its usage is in the period; check that these are the right files",
                       cluster.name.str());
  }
}

std::vector<Cluster> from_ledger(Context& context, Interval period) {
  Ledger& ledger = ledger_with_history(context);
  const Transaction one_state(ledger, Transaction::Kind::read);
  std::vector<Cluster> clusters = load_history(ledger, period, context.terms());
  // A source that has never been collected is a gap, not nothing.
  for (const Source& source : context.config.sources) {
    if (std::ranges::count(clusters, source.name, &Cluster::name) > 0) continue;
    clusters.emplace_back(Cluster{.name = source.name, .platform = source.platform}).topics.mark(Topic::history);
  }
  if (clusters.empty()) fail("{}: the ledger is empty; 'gpuacct collect' fills it", ledger.path());
  context.notes.note({"reading-ledger", ledger.path()}, "reading the ledger {}", ledger.path());
  return clusters;
}

std::vector<Cluster> from_inputs(Context& context, Interval period, const std::vector<Topic>& topics) {
  const std::vector<std::string>& paths = context.args.operands;
  const std::vector<Source> sources = chosen_sources(context);
  if (context.args.has("ledger"))
    context.notes.warn({"option-without-effect", "--ledger"}, "inputs are named, so the --ledger is not read");
  std::vector<Cluster> clusters = read_all(context, paths, sources, {topics, period.clip({.end = context.now})});
  for (const Source& source : sources) {
    const auto is_its = [&](const Cluster& cluster) {
      return cluster.platform == source.platform && (source.name.empty() || cluster.name == source.name);
    };
    if (clusters.empty() && sources.size() == 1 && !source.prometheus) break;  // It keeps no history.
    if (std::ranges::none_of(clusters, is_its))
      clusters.push_back({.name = Symbol(source.label()), .platform = source.platform});
    std::ranges::find_if(clusters, is_its)->topics.mark(Topic::history);  // What it did not give is a gap.
  }
  if (std::ranges::none_of(clusters, has_history)) {
    fail(
        "{}: there is no history in it, and one snapshot cannot be billed; 'gpuacct collect' builds history from many, "
        "or give {}",
        paths.empty() ? "source " + sources.front().label() : abridged(paths), history_advice());
  }
  return clusters;
}

/// With the tables and filters applied, and every gap noted.
std::vector<Cluster> examined(Context& context, std::vector<Cluster> clusters, Interval period,
                              Notes::Level unfinished) {
  apply_site_tables(context, clusters, {Topic::history}, period);
  narrow_to_question(context, clusters, {Topic::history}, period);
  for (const Cluster& cluster : clusters) check_coverage(context, cluster, period);
  std::erase_if(clusters, [](const Cluster& cluster) { return !has_history(cluster); });
  if (period.end > context.now) {
    context.notes.add(
        unfinished, {"period-not-over"},
        fmt::format("the period runs until {}, and it is only {}", rfc3339(period.end), rfc3339(context.now)));
  }
  return clusters;
}

}  // namespace

Interval month_named(const Context& context, const std::string& name) {
  const TimeZone& zone = context.terms().zone;
  const Interval current = zone.month_of(context.now);
  if (name == "current" || name == "last") return name == "last" ? zone.month_of(current.start - 1) : current;
  try {
    return parse_month(name, zone);
  } catch (const Error& error) {
    fail("{}, or last or current", error.what());
  }
}

Interval period_of(const Context& context) {
  const auto month = context.args.get("month", [&](const std::string& name) { return month_named(context, name); });
  const auto from = context.instant("from");
  const auto until = context.instant("until");
  if (month && (from || until)) fail("--month and --from or --until name two periods; keep one");
  if (month) return *month;
  if (!from) fail("name the period: --month 2025-10, --month last, or --from and --until");
  if (!until && context.now <= *from) fail("--from is not in the past; name an earlier time, or add --until");
  if (until && *until <= *from) fail("--until must be later than --from; the instant that it names is not included");
  return {*from, until.value_or(context.now)};
}

bool names_period(const Arguments& args) { return args.has("month") || args.has("from") || args.has("until"); }

std::string history_advice() { return "collector files, saved Prometheus replies, or " + commands_for(Topic::history); }

std::vector<Cluster> read_history(Context& context, Interval period, Notes::Level unfinished,
                                  const std::vector<Topic>& topics) {
  if (reads_ledger(context)) return read_stored_history(context, period, unfinished);
  return examined(context, from_inputs(context, period, topics), period, unfinished);
}

std::vector<Cluster> read_stored_history(Context& context, Interval period, Notes::Level unfinished) {
  return examined(context, from_ledger(context, period), period, unfinished);
}

}  // namespace gpuacct::cmd
