#include <algorithm>
#include <chrono>
#include <utility>

#include "app/findings.h"
#include "app/ledger.h"
#include "app/options.h"
#include "app/poller.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/unicode.h"
#include "gpuacct/system/files.h"
#include "gpuacct/watch/watcher.h"

namespace gpuacct::cmd {
namespace {

std::vector<WatchRule> rules_of(const Context& context) {
  using Kind = WatchRule::Kind;
  const Arguments& args = context.args;
  std::vector<WatchRule> rules;
  if (const auto cards = args.get("free-whole", parse_free_cards))
    rules.push_back({Kind::free_whole, *cards, args.has("one-node")});
  if (args.has("node-available")) rules.push_back({Kind::node_available});
  if (const auto percent = args.get("unsold", parse_unsold_percent)) rules.push_back({Kind::unsold, *percent});
  if (const auto least = args.get("finding", parse_severity))
    rules.push_back({.kind = Kind::finding, .severity = *least});
  if (args.has("one-node") && !args.has("free-whole")) fail("--one-node goes with --free-whole");
  if (rules.empty()) rules = context.config.watch;
  if (rules.empty())
    fail(
        "nothing to watch; add --free-whole, --node-available, --unsold or --finding, or 'watch' in the configuration");
  for (WatchRule& rule : rules) rule.lasting = args.get("for", parse_duration).value_or(rule.lasting);
  rules.insert(rules.begin(), {Kind::source_down});
  for (WatchRule& rule : rules) rule.settle = args.get("settle", parse_duration).value_or(rule.settle);
  return rules;
}

std::vector<Destination> destinations_of(const Context& context) {
  using Kind = Destination::Kind;
  const Arguments& args = context.args;
  std::vector<Destination> all;
  if (const auto where = args.get("slack", parse_hook)) all.push_back({Kind::slack, *where});
  if (const auto where = args.get("webhook", parse_hook)) all.push_back({Kind::webhook, *where});
  if (const auto line = args.text("command"))
    all.push_back({.kind = Kind::command, .command = {"/bin/sh", "-c", *line}});
  if (args.has("stdout") || (all.empty() && context.config.notify.empty())) all.push_back({Kind::standard_output});
  return all.empty() ? context.config.notify : all;
}

/// A ledger is never made by accident: under a mistyped path every message would be sent again.
Ledger& ledger_for_state(Context& context, LedgerUse use) {
  if (context.args.has("create-ledger")) return open_ledger(context, use, Ledger::Missing::create);
  if (!file_exists(ledger_path(context))) {
    fail("there is no ledger at {} to remember what was sent; run 'gpuacct collect', or add --create-ledger",
         ledger_path(context));
  }
  return open_ledger(context, use);
}

bool needs_findings(const Watch& watch) {
  return std::ranges::count(watch.rules, WatchRule::Kind::finding, &WatchRule::kind) > 0;
}

Watch watch_of(const Context& context) {
  return {rules_of(context), destinations_of(context), context.filter.values()};
}

/// The ledger remembers which files the operands had, so that the next run from cron notices if one is gone.
std::string expected_files_key(const Context& context) {
  return "watch/files/" + printable(join(context.args.operands, " "));
}

void remember_files(const Poller& poller, Ledger& ledger) {
  if (poller.context().args.operands.empty()) return;
  const std::string key = expected_files_key(poller.context());
  if (ledger.recall(key) == poller.expected_files()) return;
  Transaction change(ledger, Transaction::Kind::write);
  ledger.remember(key, poller.expected_files());
  change.commit();
}

Poller::Options polling_for(const Context& context, const Watch& watch, Ledger* ledger) {
  return {.interval = interval_of(context, minute),
          .depth =
              [](const Context& in_force) {
                return needs_findings(watch_of(in_force)) ? Overview::Depth::all : Overview::Depth::counts;
              },
          .may_have_no_input = needs_findings(watch) && has_only_budgets(context),
          .expected_files = ledger != nullptr ? ledger->recall(expected_files_key(context)) : "",
          .check_config =
              [path = ledger_path(context)](const Context& changed) {
                watch_of(changed);
                if (ledger_path(changed) != path) fail("the ledger cannot change while watch runs; restart it");
              }};
}

[[noreturn]] void keep_watching(Poller& poller, Ledger& ledger) {
  // Pricing a month can take seconds, and its history comes only with each collection.
  constexpr std::chrono::minutes budget_interval(15);
  const Context& context = poller.context();
  auto budgets_due = std::chrono::steady_clock::now();
  auto priced_with = context.config.contents;
  BudgetFindings budgets;
  Notes of_budgets;
  for (NoteLog log;;) {
    Notes notes;
    try {
      const auto overview = poller.next();
      notes = config_notes(poller, *overview);
      notes.add(overview->notes);
      Watch watch = watch_of(context);
      if (needs_findings(watch) &&
          (std::chrono::steady_clock::now() >= budgets_due || priced_with != context.config.contents)) {
        budgets_due = std::chrono::steady_clock::now() + budget_interval;
        priced_with = context.config.contents;
        budgets = check_budgets(context, of_budgets = {});
      }
      notes.add(of_budgets);
      watch.budgets = budgets;
      run_watch(watch, *overview, context.terms(), ledger, notes);
      remember_files(poller, ledger);
    } catch (const Error& error) {
      notes.warn({"watch-round-failed"}, "{}", error.what());
    }
    log.say_new(context, std::move(notes));
  }
}

ExitCode run_watch(Context& context) {
  Watch watch = watch_of(context);
  const bool dry = context.args.has("dry-run");
  const auto open = [&] { return &ledger_for_state(context, dry ? LedgerUse::read : LedgerUse::write); };
  // The options are checked first, so that a mistake in them does not create a ledger.
  Ledger* ledger = file_exists(ledger_path(context)) ? open() : nullptr;
  Poller poller(context, polling_for(context, watch, ledger));
  if (!dry) ledger = open();
  if (!dry && !context.args.has("once")) keep_watching(poller, *ledger);
  const auto overview = poller.read_all_now();
  if (!dry) context.hush();
  context.notes.add(overview->notes);
  for (const SourceHealth& source : overview->sources) {
    if (source.state == SourceHealth::State::old)
      context.notes.incomplete({"rule-not-judged", source.label()},
                               "{}: no rule is judged on stale files; save them again, or raise --stale-after",
                               source.label());
  }
  if (needs_findings(watch)) watch.budgets = check_budgets(context, context.notes);
  context.filter = {};
  if (dry) {
    context.write(rehearse_watch(watch, *overview, context.terms(), ledger, context.notes));
  } else {
    run_watch(watch, *overview, context.terms(), *ledger, context.notes);
    remember_files(poller, *ledger);
  }
  return ExitCode::done;
}

}  // namespace

Command watch() {
  return {
      .name = "watch",
      .summary = "Send a message when GPUs come free, or stand unsold",
      .description =
          "Sends one message when something that you are waiting for happens, and one when it is over. It runs as a "
          "loop, or with --once from cron; the ledger remembers what was sent. A cluster that cannot be read, or whose "
          "files are old, gets a message of its own. Rules and destinations given here replace those under 'watch' "
          "and 'notify' in the configuration.",
      .examples = {"gpuacct watch --free-whole 4 --one-node --product A100 --slack env:SLACK_URL",
                   "gpuacct watch --once --unsold 50% --for 6h --command 'mail -s GPUs ops@example.edu'",
                   "gpuacct watch --dry-run"},
      .groups = with_polling_options(
          {{"Options",
            {{"once", "", "Run one round and end, for cron"},
             interval_option("The pause between rounds; by default 1m"),
             {"dry-run", "", "Show what one round would send, and change nothing"},
             {"create-ledger", "", "Make the ledger if there is none"},
             accept_inputs_option()}},
           {"Rules",
            {{"free-whole", "N", "At least N whole GPUs are free"},
             {"one-node", "", "With --free-whole: all in one node"},
             {"node-available", "", "A node has become available"},
             {"unsold", "PERCENT", "More than this share of the GPUs is free"},
             {"finding", "SEVERITY", "'check' has a new finding of this severity or a higher one", severity_names()},
             {"for", "DURATION", "Send only once a rule has been true for this long; by default at once"},
             {"settle", "DURATION", "Say that it is over once it has been false for this long; by default 10m"}}},
           {"Destinations",
            {{"slack", "WHERE", "A Slack-compatible webhook: file:PATH or env:NAME with its URL, or the URL"},
             {"webhook", "WHERE", "A webhook that takes plain JSON, given in the same way"},
             {"command", "LINE", "A shell command that gets the message on its standard input"},
             {"stdout", "", "Standard output, as when there is no other destination"}}}},
          input_options()),
      .run = run_watch};
}

}  // namespace gpuacct::cmd
