#include "gpuacct/reports/mig_advise.h"

#include "app/options.h"
#include "app/readings.h"
#include "gpuacct/base/quantity.h"

namespace gpuacct::cmd {
namespace {

Advising advising_of(const Arguments& args) {
  const auto percent = [&](std::string_view option, std::int64_t most) {
    return args.get(option, [&](const std::string& text) { return parse_percent(text, 0, most); });
  };
  const Advising usual;
  return {.headroom = percent("headroom", 1000).value_or(usual.headroom),
          .least_read = args.get("min-readings", parse_duration).value_or(usual.least_read),
          .occupancy = percent("occupancy", 100).value_or(usual.occupancy)};
}

/// The table formats show the advice and the plan. JSON and CSV can hold only one table, so there --plan picks the
/// plan.
std::string tables(Context& context, const std::vector<Advice>& advice, const std::vector<MigPlan>& plans) {
  const Style style = context.style();
  const std::string& currency = context.terms().currency;
  const bool only_plan = context.args.has("plan");
  const bool both = !only_plan && style.format <= Format::wide && style.headers && !context.args.has("columns");
  if ((only_plan || both) && !plans.empty()) {
    context.notes.note(
        {"mig-plan-assumptions"},
        "the plan assumes that every workload that fits moves to its slice and takes no longer there, and that the "
        "freed cards are sold whole, at their rate, for {}% of the time (--occupancy)",
        (plans.front().occupancy * 100).decimal(4));
  }
  if (only_plan) return context.format(plan_table(plans, currency), style);
  return context.format(advice_table(advice, currency), style) +
         (both && !plans.empty() ? "\n" + render(plan_table(plans, currency), style) : "");
}

ExitCode run_mig_advise(Context& context) {
  const Advising advising = advising_of(context.args);
  const auto cards = context.args.count("gpus-per-node", 1, 1024);
  const bool emits = context.args.has("emit-config");
  if (cards && !emits) fail("--gpus-per-node goes with --emit-config");
  if (emits && context.args.has("plan")) fail("--plan and --emit-config are two ways to print the plan; keep one");
  if (emits) context.warn_of_row_options("emit-config");
  const auto [clusters, how] = read_measured(context);
  const Terms& terms = context.terms();
  const auto advice = advise(measure(clusters, how, terms, context.filter, context.notes), advising, terms);
  const auto plans = plan_mig(advice, how.period.clip({.end = context.now}), advising, terms, context.notes);
  context.write(emits ? mig_parted_yaml(plans, cards, context.notes) : tables(context, advice, plans));
  return ExitCode::done;
}

}  // namespace

Command mig_advise() {
  return {
      .name = "mig advise",
      .summary = "Which workloads would fit a MIG slice, and what that saves",
      .description =
          "A row for each workload, with the smallest MIG profile that has room for its peak memory and its "
          "activity, or the reason why none has. Then a plan for each cluster and product: how to split the fewest "
          "cards for those workloads, how many cards that frees, what the users save, and what the site loses and "
          "could gain.",
      .examples = {"gpuacct mig advise --month last", "gpuacct mig advise --month last --plan --occupancy 60% -o json",
                   "gpuacct mig advise --month 2025-10 --emit-config metrics/ > mig-parted.yaml"},
      .groups = with_common_options(
          {{"Options",
            {{"headroom", "PERCENT", "Memory to spare above the peak; by default 20%"},
             {"min-readings", "DURATION",
              "Give no advice on a workload with readings for less than this; by default 30m"},
             {"occupancy", "PERCENT", "Assume that a freed card is sold for this part of the time; by default 100%"},
             {"plan", "", "Print only the plan's rows"},
             {"emit-config", "", "Print the plan as a configuration for nvidia-mig-parted"},
             {"gpus-per-node", "N", "With --emit-config: the cards in each node; by default as in the input"}}},
           period_options()}),
      .columns = [] { return advice_table({}, ""); },
      .other_columns = {{"--plan", [] { return plan_table({}, ""); }}},
      .run = run_mig_advise};
}

}  // namespace gpuacct::cmd
