#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "app/findings.h"
#include "app/ledger.h"
#include "app/options.h"
#include "app/poller.h"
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

/// Without a poller there are only budgets to watch.
std::shared_ptr<const Overview> look(const Context& context, std::optional<Poller>& poller) {
  if (poller) return poller->poll();
  CheckOptions options = check_options(context);
  options.now = context.clock();
  return std::make_shared<const Overview>(std::vector<Cluster>(), std::vector<SourceHealth>(), context.terms(), options,
                                          Filter(), Notes(), Overview::Depth::counts);
}

/// Each note is printed when it first appears, not in every round.
[[noreturn]] void keep_watching(const Context& context, Watch watch, std::optional<Poller>& poller, Ledger& ledger) {
  // Pricing a month can take seconds, and its history comes only with each collection.
  constexpr std::chrono::minutes budget_interval(15);
  auto budgets_due = std::chrono::steady_clock::now();
  Notes of_budgets;
  const std::chrono::seconds interval(interval_of(context, minute));
  Notes said;
  for (Notes notes = context.notes;; std::this_thread::sleep_for(interval)) {
    try {
      const auto overview = look(context, poller);
      notes.add(overview->notes);
      if (needs_findings(watch) && std::chrono::steady_clock::now() >= budgets_due) {
        budgets_due = std::chrono::steady_clock::now() + budget_interval;
        watch.budgets = check_budgets(context, of_budgets = {});
      }
      notes.add(of_budgets);
      run_watch(watch, *overview, context.terms(), ledger, notes);
    } catch (const Error& error) {
      notes.warn({"watch-round-failed"}, "{}", error.what());
    }
    for (const Notes::Entry& note : notes.entries()) {
      if (std::ranges::count(said.entries(), note.text, &Notes::Entry::text) == 0 && context.prints(note.level))
        say(note.text);
    }
    said = std::exchange(notes, {});
  }
}

ExitCode run_watch(Context& context) {
  Watch watch{rules_of(context), destinations_of(context), context.filter.values()};
  std::optional<Poller> poller;
  if (!needs_findings(watch) || !has_only_budgets(context))
    poller.emplace(context, needs_findings(watch) ? Overview::Depth::all : Overview::Depth::counts);
  const bool dry = context.args.has("dry-run");
  Ledger* const ledger = dry && !file_exists(ledger_path(context))
                             ? nullptr
                             : &ledger_for_state(context, dry ? LedgerUse::read : LedgerUse::write);
  if (!dry && !context.args.has("once")) keep_watching(context, watch, poller, *ledger);
  const auto overview = look(context, poller);
  if (!dry) context.hush();
  context.notes.add(overview->notes);
  if (needs_findings(watch)) watch.budgets = check_budgets(context, context.notes);
  context.filter = {};
  if (dry) {
    context.write(rehearse_watch(watch, *overview, context.terms(), ledger, context.notes));
  } else {
    run_watch(watch, *overview, context.terms(), *ledger, context.notes);
  }
  return ExitCode::done;
}

}  // namespace

Command watch() {
  return {
      .name = "watch",
      .summary = "Send a message when GPUs come free, or stand unsold",
      .description =
          "One message when a rule starts to hold in a cluster, and one when it ends; the ledger remembers what was "
          "sent. A source that is down is reported as that. Rules and destinations given here replace those under "
          "'watch' and 'notify' in the configuration.",
      .examples = {"gpuacct watch --free-whole 4 --one-node --product A100 --slack env:SLACK_URL",
                   "gpuacct watch --once --unsold 50% --for 6h --command 'mail -s GPUs ops@example.edu'",
                   "gpuacct watch --dry-run"},
      .groups = with_polling_options(
          {{"Options",
            {{"once", "", "One round, for cron"},
             interval_option("The pause between rounds; by default 1m"),
             {"dry-run", "", "Show what one round would send, and change nothing"},
             {"create-ledger", "", "Make the ledger if there is none"}}},
           {"Rules",
            {{"free-whole", "N", "At least N whole GPUs are free"},
             {"one-node", "", "With --free-whole: all in one node"},
             {"node-available", "", "A node has become available"},
             {"unsold", "PERCENT", "More than this share of the GPUs is free"},
             {"finding", "SEVERITY", "'check' has a new finding at least this grave", severity_names()},
             {"for", "DURATION", "A rule starts once it has held for so long; by default at once"},
             {"settle", "DURATION", "It ends once it has not held for so long; by default 10m"}}},
           {"Destinations",
            {{"slack", "WHERE", "A Slack-compatible webhook: file:PATH or env:NAME with its URL, or the URL"},
             {"webhook", "WHERE", "Likewise, for plain JSON"},
             {"command", "LINE", "A shell command that gets the message on its standard input"},
             {"stdout", "", "Standard output, as when there is no other destination"}}}},
          input_options()),
      .run = run_watch};
}

}  // namespace gpuacct::cmd
