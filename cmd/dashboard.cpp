#include <unistd.h>

#include <chrono>
#include <thread>

#include "app/history.h"
#include "app/ledger.h"
#include "app/options.h"
#include "app/poller.h"
#include "gpuacct/reports/revenue.h"
#include "gpuacct/system/files.h"
#include "gpuacct/system/secret.h"
#include "gpuacct/system/server.h"
#include "gpuacct/system/terminal.h"
#include "gpuacct/views/site.h"

namespace gpuacct::cmd {
namespace {

/// Always from the ledger, wherever the present comes from. A fault costs the page only its charts.
MonthSoFar read_month(Context context) {
  context.now = context.clock();
  context.notes = {};
  MonthSoFar history{.month = month_named(context, context.args.text("month").value_or("current")),
                     .revenue = revenue_table({}, "")};
  try {
    if (context.args.has("project")) fail("unsold hours belong to no project");
    if (!file_exists(ledger_path(context))) fail("there is no ledger; 'gpuacct collect' makes one");
    const std::vector<Cluster> clusters = read_stored_history(context, history.month, Notes::Level::note);
    const Terms& terms = context.terms();
    history.occupancy = occupancy_of(clusters, history.month, context.now, terms, context.filter, context.notes);
    for (Occupancy& piece : history.occupancy) piece.cluster = nullptr;
    const auto rows = revenue_of(clusters, history.month, context.now, terms, context.filter, context.notes);
    for (const Revenue& row : rows)
      history.revenues.push_back({row.cluster->name, row.product, row.revenue, row.hours.unsold_value});
    history.revenue = revenue_table(rows, terms.currency);
    history.notes = context.notes;
  } catch (const Error& error) {
    history.missing = error.what();
  }
  return history;
}

Renewal renewal_of(const Context& context, Seconds usual) {
  return {interval_of(context, usual), context.args.has("now")};
}

[[noreturn]] void serve(Context& context, const Address& address) {
  constexpr Seconds history_lasts = 10 * minute;
  const Renewal renewal = renewal_of(context, 30);
  const std::string token = context.args.get("listen-token-file", secret_in_file).value_or("");
  if (token.empty() && !address.is_loopback() && !context.args.has("no-token")) {
    fail("--listen: {} is not loopback, so others could see who runs what; add --listen-token-file, or --no-token",
         address.host);
  }
  Poller poller(context);
  Server server(address, token, context.args.has("no-token"));
  for (const Notes::Entry& note : context.notes.entries()) {
    if (context.prints(note.level)) say(note.text);
  }
  say("serving " + server.url());
  MonthSoFar history;
  bool has_served = false;
  for (Instant history_due;; std::this_thread::sleep_for(std::chrono::seconds(renewal.interval))) {
    try {
      if (context.clock() >= history_due || !history.missing.empty()) {
        history = read_month(context);
        history_due = context.clock() + history_lasts;
      }
      server.publish(site_of(*poller.poll(), history, renewal));
      has_served = true;
    } catch (const Error& error) {
      if (!has_served) throw;
      say(error.what());
      server.publish({{"/healthz", {"text/plain", "the counts cannot be made\n", 503, false}}});
    }
  }
}

ExitCode run_dashboard(Context& context) {
  const Arguments& args = context.args;
  args.get("month", [&](const std::string& name) { return month_named(context, name); });
  if (args.has("listen") && args.has("output-file"))
    fail("--listen and --output-file are two ways to show it; keep one");
  if (const auto address = args.get("listen", Address::parse)) serve(context, *address);
  if (args.has("listen-token-file") || args.has("no-token"))
    fail("--listen-token-file and --no-token go with --listen");
  if (!args.has("output-file") && is_terminal(STDOUT_FILENO)) fail("add --listen 8080, or --output-file gpus.html");
  if (const auto file = args.text("output-file"); file && format_of_file(*file))
    fail("{}: the dashboard is a web page; end the name in .html, or use 'gpuacct inventory'", *file);
  context.hush();
  context.protect(ledger_path(context));
  const MonthSoFar history = read_month(context);
  context.write(draw_page(*Poller(context).poll_once(context), history, renewal_of(context, 5 * minute)));
  return ExitCode::done;
}

}  // namespace

Command dashboard() {
  return {
      .name = "dashboard",
      .summary = "Availability in a browser",
      .description =
          "One page that needs no other: what is free, the nodes, the holders, the findings, and the month's charts "
          "from the ledger. Served, it has /inventory.json, /holders.json, /findings.json, /revenue.json, "
          "/sources.json, /metrics and /healthz as well. The sources are asked on a timer, never for a request.",
      .examples = {"gpuacct dashboard --listen 8080", "gpuacct dashboard --output-file /var/www/html/gpus.html",
                   "gpuacct dashboard --listen 0.0.0.0:8080 --listen-token-file /run/secrets/dashboard"},
      .groups = with_polling_options(
          {{"Options",
            {{"listen", "[HOST:]PORT", "Serve it; on loopback unless a host is given"},
             {"listen-token-file", "FILE", "The token that readers must give"},
             {"no-token", "", "Let anyone read it who can reach the address"},
             {"output-file", "FILE", "Write the page here, whole or not at all"},
             interval_option("The pause between readings, by default 30s; for a file, how often it is written, 5m"),
             {"month", "MONTH", "Of the charts: 2025-10, last, or by default current"}}}},
          input_options()),
      .run = run_dashboard};
}

}  // namespace gpuacct::cmd
