#include "app/readings.h"

#include <algorithm>

#include "app/history.h"
#include "app/inputs.h"
#include "app/ledger.h"
#include "app/sources.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "gpuacct/billing/coverage.h"
#include "gpuacct/books/preparation.h"
#include "gpuacct/ledger/history.h"
#include "gpuacct/system/files.h"
#include "gpuacct/utilisation/idle.h"
#include "invoices.h"

namespace gpuacct::cmd {
namespace {

std::string advice() { return "Prometheus' replies for dcgm-exporter's metrics, or " + commands_for(Topic::readings); }

std::vector<Cluster> stored_readings(Context& context, Interval period) {
  if (!file_exists(ledger_path(context))) {
    fail("nothing to read: there is no ledger at {}; run 'gpuacct collect', or give {} (- is standard input)",
         ledger_path(context), advice());
  }
  Ledger& ledger = open_ledger(context);
  const Transaction one_state(ledger, Transaction::Kind::read);
  std::vector<Cluster> clusters =
      load_readings(Batches(ledger, context.terms().renamed), period, {.gap_tolerance = context.terms().gap_tolerance});
  context.notes.note({"reading-ledger", ledger.path()}, "reading the ledger {}", ledger.path());
  return clusters;
}

/// Reads the operands and these sources, or the ledger if there are neither.
Measured read_with_readings(Context& context, const std::vector<Source>& sources, Interval period) {
  const auto level =
      context.args.get("idle-below", [](const std::string& text) { return parse_percent(text, 0, 100); });
  const std::vector<std::string>& operands = context.args.operands;
  const bool is_stored = operands.empty() && sources.empty();
  if (!is_stored && context.args.has("ledger"))
    context.notes.warn({"option-without-effect", "--ledger"}, "inputs are named, so the --ledger is not read");
  const Question question{{Topic::history, Topic::readings}, period.clip({.end = context.now})};
  Measured measured{is_stored ? stored_readings(context, period) : read_all(context, operands, sources, question),
                    {.period = period, .now = context.now}};
  measured.how.idle_level = level.value_or(measured.how.idle_level);
  apply_site_tables(context.config, measured.clusters, question.topics, period, context.notes);
  if (std::ranges::any_of(measured.clusters, has_readings)) return measured;
  if (!sources.empty() && context.notes.is_incomplete()) fail("{}", context.notes.why_incomplete());
  fail("{}: there are no readings in it; give {}",
       is_stored          ? ledger_path(context)
       : operands.empty() ? "source " + sources.front().label()
                          : abridged(operands),
       advice());
}

/// Doubles the period until it includes the start of every workload's idle time. Files are always read whole.
Measured read_back_to_last_use(Context& context, const std::vector<Source>& sources, Interval period) {
  const bool has_only_files = sources.empty() && !context.args.operands.empty();
  for (;; period.start = period.start - period.length()) {
    Measured measured = read_with_readings(context, sources, period);
    const auto needs_more = [&](const Cluster& each) {
      return needs_earlier_readings(each, measured.how, context.filter);
    };
    if (has_only_files || std::ranges::none_of(measured.clusters, needs_more)) return measured;
    if (const auto pipe = stream_among_inputs(context.args)) {
      context.notes.incomplete({"idle-start-unknown", *pipe},
                               "a workload may have been idle since before {}, and a pipe cannot be read again to "
                               "look further back; save it to a file",
                               rfc3339(period.start));
      return measured;
    }
  }
}

}  // namespace

Measured read_measured(Context& context) {
  const std::vector<Source> sources = chosen_sources(context);
  const bool spans = !names_period(context.args) && !context.args.operands.empty() && sources.empty();
  Measured measured = read_with_readings(context, sources, spans ? Interval() : period_of(context));
  Interval& period = measured.how.period;
  if (spans) {
    period = span_of_readings(measured.clusters);
    if (period.empty()) fail("the input has no reading of any workload's GPU, so there is nothing to measure");
    context.notes.note({"period-from-readings"}, "no period was named, so it is that of the readings: {}",
                       to_string(period));
  }
  narrow_to_question(context, measured.clusters, {Topic::history, Topic::readings}, period);
  std::erase_if(measured.clusters, [](const Cluster& c) { return !has_readings(c) && !has_history(c); });
  for (const Cluster& cluster : measured.clusters) {
    if (has_history(cluster)) report_gaps(cluster, period.clip({.end = context.now}), context.terms(), context.notes);
    if (!span_of_readings({&cluster, 1}).overlaps(period))
      context.notes.note({"no-readings", cluster.name},
                         "{}: it has no readings of GPUs in the period, so its activity is unknown",
                         cluster.name.str());
  }
  return measured;
}

Measured read_recent(Context& context, Seconds idle_for) {
  if (names_period(context.args)) fail("--idle is about the present and takes no period; --now names another time");
  std::vector<Source> sources = chosen_sources(context);
  if (reads_ledger(context) && !context.args.has("ledger")) {
    sources = default_sources(context);
    std::erase_if(sources, [](const Source& source) { return !source.prometheus; });
  }
  Measured measured = read_back_to_last_use(context, sources, idle_lookback(context.now, idle_for));
  if (!context.args.operands.empty()) measured.how.period.start = distant_past;
  narrow_to_question(context, measured.clusters, {Topic::readings}, {context.now, context.now + 1});
  std::erase_if(measured.clusters, [&](const Cluster& cluster) {
    if (!has_readings(cluster))
      context.notes.note({"no-readings", cluster.name}, "{}: it has no readings, so it is left out",
                         cluster.name.str());
    return !has_readings(cluster);
  });
  return measured;
}

}  // namespace gpuacct::cmd
