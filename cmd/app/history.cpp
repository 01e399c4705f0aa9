#include "app/history.h"

#include <algorithm>

#include "app/inputs.h"
#include "app/ledger.h"
#include "app/sources.h"
#include "gpuacct/base/text.h"
#include "gpuacct/books/invoices.h"

namespace gpuacct::cmd {

std::vector<Cluster> history_in_inputs(Context& context, Interval period, const std::vector<Topic>& topics) {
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
                                  const std::vector<Topic>& topics, bool is_audited) {
  if (reads_ledger(context)) return read_stored_history(context, period, unfinished, is_audited);
  return prepare_history(context.config, history_in_inputs(context, period, topics),
                         {period, context.now, context.filter, context.notes}, unfinished);
}

std::vector<Cluster> read_stored_history(Context& context, Interval period, Notes::Level unfinished, bool is_audited) {
  Ledger& ledger = ledger_with_history(context);
  std::vector<Cluster> clusters = [&] {
    const Transaction one_state(ledger, Transaction::Kind::read);
    return stored_history(Batches(ledger, context.terms().renamed), context.config, period, ledger.path(),
                          context.notes, is_audited ? ReadingsWanted::activity : ReadingsWanted::none);
  }();
  return prepare_history(context.config, std::move(clusters), {period, context.now, context.filter, context.notes},
                         unfinished);
}

}  // namespace gpuacct::cmd
