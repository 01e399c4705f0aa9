#include <unistd.h>

#include <algorithm>

#include "app/history.h"
#include "app/inputs.h"
#include "app/ledger.h"
#include "app/options.h"
#include "app/sources.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "gpuacct/books/invoices.h"
#include "gpuacct/collect/collector.h"
#include "gpuacct/reports/collect.h"
#include "gpuacct/system/progress.h"
#include "gpuacct/system/terminal.h"

namespace gpuacct::cmd {
namespace {

std::optional<Interval> stated_period(const Context& context) {
  return names_period(context.args) ? std::optional(period_of(context)) : std::nullopt;
}

BatchId parse_batch(std::string_view text) {
  const std::optional<std::int64_t> number = to_integer(text);
  if (!number) fail("{} is not the number of a batch; 'gpuacct collect --list' shows them", quote(text));
  return *number;
}

/// What was collected is stored by now, so a fault here is only a warning.
void tell_of_late_data(Context& context) {
  const Transaction one_state(open_ledger(context), Transaction::Kind::read);
  try {
    Books books(open_ledger(context), context.config);
    note_late_data(books, Interval(), context.notes);
  } catch (const Error& error) {
    context.notes.warn({"late-data-check-failed"}, "{}", error.what());
  }
}

/// For an action that collects nothing. `does` ends the sentence that begins with its name.
void refuse_inputs(const Context& context, std::string_view action, std::string_view does,
                   std::vector<std::string_view> flags) {
  if (!context.args.operands.empty()) fail("--{} {}, and takes no inputs", action, does);
  flags.insert(flags.end(),
               {"source", "context", "kubeconfig", "prometheus", "token-file", "ca-file", "step", "input-timezone"});
  for (const std::string_view flag : flags) {
    if (context.args.has(flag)) fail("--{} {}, so --{} has no effect; leave it out", action, does, flag);
  }
}

void show_batches(Context& context) {
  refuse_inputs(context, "list", "shows the ledger's batches", {"status", "retract"});
  const Transaction one_state(open_ledger(context), Transaction::Kind::read);
  std::vector<BatchSummary> batches = Batches(open_ledger(context), context.terms().renamed).list();
  const std::optional<Interval> period = stated_period(context);
  std::erase_if(batches, [&](const BatchSummary& batch) {
    const bool is_in_period =
        !period || (batch.covered.empty() ? period->contains(batch.collected) : batch.covered.overlap(*period) > 0);
    return !context.filter.keeps_cluster(batch.cluster) || !is_in_period;
  });
  const bool is_plain_terminal =
      context.style().width > 0 && !context.args.has("output") && !context.args.has("columns");
  context.print(batch_table(batches, is_plain_terminal));
}

void retract(Context& context) {
  refuse_inputs(context, "retract", "takes out one whole batch",
                {"status", "cluster", "month", "from", "until", "output-file"});
  const BatchId id = context.args.get("retract", parse_batch).value_or(0);
  const Signature signature = signature_of(context);
  if (trim(signature.reason).empty()) fail("--retract needs --reason, which stays in the ledger for the record");
  Ledger& ledger = open_ledger(context, LedgerUse::write);
  Transaction transaction(ledger, Transaction::Kind::write);
  Batches(ledger, context.terms().renamed).retract(id, signature);
  transaction.commit();
  context.notes.note({"batch-retracted", std::to_string(id)}, "batch {} is retracted", id);
  tell_of_late_data(context);
}

void show_status(Context& context) {
  refuse_inputs(context, "status", "shows the ledger", {});
  const Transaction one_state(open_ledger(context), Transaction::Kind::read);
  std::vector<Coverage> clusters = load_coverage(Batches(open_ledger(context), context.terms().renamed),
                                                 {.gap_tolerance = context.terms().gap_tolerance});
  for (const Source& source : context.config.sources) {
    if (std::ranges::count(clusters, source.name, &Coverage::cluster) == 0)
      clusters.push_back({source.name, source.platform});
  }
  std::erase_if(clusters, [&](const Coverage& coverage) { return !context.filter.keeps_cluster(coverage.cluster); });
  context.print(coverage_table(clusters, stated_period(context), context.terms().zone, context.now));
}

void gather(Context& context) {
  const std::vector<Input> files = inputs_at(context, context.args.operands);
  if (!files.empty() && context.args.has("cluster"))
    fail("--cluster picks among sources; name the cluster of a file as CLUSTER=PATH");
  std::vector<Source> sources = chosen_sources(context);
  if (files.empty() && sources.empty()) sources = configured_sources(context);
  if (files.empty() && sources.empty()) {
    fail(
        "nothing to collect; list 'sources' in the configuration, add --source slurm or --prometheus URL, or give "
        "files (- is standard input)");
  }
  std::erase_if(sources, [&](const Source& source) { return !context.filter.keeps_cluster(Symbol(source.label())); });
  context.filter.require_clusters(context.notes);
  ReadOptions options = read_options(context);
  options.stated_period = stated_period(context);
  // What is stored under a wrong name stays wrong, so here a file must say which of several sources it is from.
  for (const Source& source : context.config.sources) options.known_clusters[source.platform].insert(source.name.str());

  Collector collector(open_ledger(context, LedgerUse::write, Ledger::Missing::create), context.terms(), all_readers(),
                      options);
  {
    Progress progress("days of history");
    collector.progress = [&](Seconds done, Seconds all) {
      progress.update(static_cast<std::size_t>(done / day), static_cast<std::size_t>(all / day));
    };
    if (!files.empty()) collector.collect_files(files, context.notes);
    collector.collect_sources(sources, options.stated_period, context.notes);
  }
  // Cron mails whatever is printed, so the nightly run, which names no period, does not report late data.
  if (options.stated_period) tell_of_late_data(context);
  if (is_terminal(STDOUT_FILENO) || context.args.has("output") || context.args.has("output-file")) {
    context.print(collected_table(collector.collected()));
  }
}

ExitCode run_collect(Context& context) {
  const Arguments& args = context.args;
  if (args.has("reason") && !args.has("retract")) fail("--reason goes with --retract");
  if (args.has("list")) {
    show_batches(context);
  } else if (args.has("retract")) {
    retract(context);
  } else if (args.has("status")) {
    show_status(context);
  } else {
    gather(context);
  }
  return ExitCode::done;
}

}  // namespace

Command collect() {
  return {.name = "collect",
          .summary = "Save usage history in the ledger, for later invoices",
          .description =
              "Stores the inputs in the ledger, the SQLite file that invoices are made from. Without inputs it asks "
              "each configured source for what is new, for the last two days again, and for recent gaps. A source that "
              "keeps no history gives a snapshot of the present. Each run stores one batch for each cluster. If two "
              "batches disagree, the one observed later counts, and collecting a file twice adds nothing. It prints a "
              "summary only on a terminal or with -o, and exits 3 if a source failed.",
          .examples = {"gpuacct collect", "gpuacct collect --prometheus https://thanos.example.edu --month last",
                       "gpuacct collect --month 2025-10 metrics/ hpc=sacct.txt", "gpuacct collect --status",
                       "gpuacct collect --list --month last", "gpuacct collect --retract 17 --reason 'wrong cluster'"},
          // Of the filters, only --cluster: the ledger would take a part of a cluster for the whole.
          .groups = {{"Options",
                      {{"status", "", "Only show which days the ledger covers; with a period, a row for each day"},
                       {"list", "", "Only list the ledger's batches"},
                       {"retract", "BATCH", "Ignore this batch from now on; it is not deleted"},
                       {"reason", "TEXT", "Why the batch is retracted; required with --retract"}}},
                     period_options(),
                     filters_named({"cluster"}),
                     output_options(),
                     input_options()},
          .columns = [] { return collected_table({}); },
          .other_columns = {{"--status", [] { return coverage_table({}, {}, {}, {}); }},
                            {"--list", [] { return batch_table({}); }}},
          .run = run_collect};
}

}  // namespace gpuacct::cmd
