#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "app/findings.h"
#include "app/history.h"
#include "app/invoices.h"
#include "app/ledger.h"
#include "app/month_keeper.h"
#include "app/options.h"
#include "app/poller.h"
#include "gpuacct/system/secret.h"
#include "gpuacct/system/terminal.h"
#include "gpuacct/views/site.h"

namespace gpuacct::cmd {
namespace {

Interval usual_month(const Context& context) {
  return month_named(context, context.args.text("month").value_or("current"));
}

PageSettings page_settings(const Context& context, Seconds interval) {
  return {.interval = interval,
          .clock_stopped = context.args.has("now"),
          .is_served = context.args.has("listen"),
          .shows_costs = context.args.has("costs"),
          .projects = context.filter.values().projects,
          .usual_month = usual_month(context)};
}

/// Why the month has no figures, or no costs. The page leaves this out, since it may quote the payers' tables.
Notes failures_of(const MonthReport& month) {
  Notes notes = month.costs && month.costs->failed ? month.costs->notes : Notes();
  for (const Notes::Entry& note : month.notes.entries()) {
    if (note.code == "month-failed") notes.add(note.level, {note.code, note.subject}, note.text);
  }
  return notes;
}

Notes notes_to_log(const Poller& poller, const Overview& overview, const MonthReport* month) {
  Notes notes = config_notes(poller, overview);
  const auto add_faults = [&](const Notes& more) {
    for (const Notes::Entry& note : more.entries()) {
      if (note.level != Notes::Level::note) notes.add(note.level, {note.code, note.subject}, note.text);
    }
  };
  add_faults(overview.notes);
  if (month != nullptr) add_faults(failures_of(*month));
  return notes;
}

/// Waits until the inputs have been read again, and returns the site to serve. `notes` gets the messages for the log.
Server::Site next_site(Poller& poller, MonthKeeper& months, Seconds interval, Notes& notes) {
  const std::shared_ptr<const Overview> overview = poller.next();
  const auto in_force = std::make_shared<const Context>(poller.context());
  months.follow(in_force, overview, usual_month(*in_force));
  const Site::Months source{
      [in_force](const std::string& name) { return month_named(*in_force, name); },
      [&months](Interval month, Seconds patience) { return months.get(month, std::chrono::seconds(patience)); }};
  const auto site = std::make_shared<Site>(overview, page_settings(*in_force, interval), source);
  const std::shared_ptr<const MonthReport> month = source.report(usual_month(*in_force), 0);
  notes = notes_to_log(poller, *overview, month.get());
  if (month) site->answer({"/", {}});  // So that no reader has to wait for it.
  return [site](const Server::Request& request) { return site->answer(request); };
}

[[noreturn]] void serve(Context& context, const Address& address) {
  const Seconds interval = interval_of(context, 30);
  const std::string token = context.args.get("listen-token-file", secret_in_file).value_or("");
  if (token.empty() && !address.is_loopback() && !context.args.has("no-token")) {
    fail("--listen: {} is not loopback, so others could see who runs what; add --listen-token-file, or --no-token",
         address.host);
  }
  Poller poller(context, {.interval = interval, .finds_idle = true});
  MonthKeeper months;
  Server server(address, token, context.args.has("no-token"));
  say("serving " + server.url());
  NoteLog log;
  for (bool has_served = false;; has_served = true) {
    Notes notes;
    try {
      server.publish(next_site(poller, months, interval, notes));
    } catch (const Error& error) {
      if (!has_served) throw;
      notes.warn({"counts-failed"}, "{}", error.what());
      server.publish([](const Server::Request&) {
        return Server::Document{"text/plain", "the inputs cannot be counted; the server's log says why\n", 503};
      });
    }
    log.say_new(context, std::move(notes));
  }
}

/// The page has the month that was asked for and the one before it, so that on the 1st last month is within reach.
void write_page(Context& context) {
  context.hush();
  context.protect(ledger_path(context));
  const std::string file = context.args.text("output-file").value_or("-");
  const auto earlier = stamp_of_file(file);
  const Seconds interval = interval_of(context, 5 * minute);
  const std::string expected =
      earlier && earlier->size > 0 ? in_file(file, [&] { return expected_files_in(TextFile::open(file).text()); }) : "";
  Poller poller(context, {.interval = interval, .finds_idle = true, .expected_files = expected});
  const std::shared_ptr<const Overview> overview = poller.look_once(context);
  PageSettings settings = page_settings(poller.context(), interval);
  settings.expected_files = poller.expected_files();
  std::vector<ShownMonth> months{{settings.usual_month, read_month(poller.context(), settings.usual_month, *overview)}};
  const Interval before = context.terms().zone.month_of(settings.usual_month.start - 1);
  if (months.front().report->first_in_ledger < before.end)
    months.push_back({before, read_month(poller.context(), before, *overview)});
  for (const ShownMonth& month : months) {
    if (&month == &months.front() || !month.report->missing.empty()) context.notes.add(failures_of(*month.report));
  }
  context.write(draw_page(*overview, months, settings));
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
  write_page(context);
  return ExitCode::done;
}

}  // namespace

Command dashboard() {
  return {
      .name = "dashboard",
      .summary = "Availability in a browser",
      .description =
          "One web page that shows what is free, who holds the rest, what is waiting, what needs attention, and what "
          "the month has earned. Serve it with --listen, or have cron write it to a file. The server also has the rows "
          "as JSON, /metrics for Prometheus, and /healthz. What each project has cost is shown only with --costs, and "
          "who pays for it is never shown.",
      .examples = {"gpuacct dashboard --listen 8080", "gpuacct dashboard --output-file /var/www/html/gpus.html",
                   "gpuacct dashboard --costs --listen 0.0.0.0:8080 --listen-token-file /run/secrets/dashboard"},
      .groups = with_polling_options(
          {{"Options",
            {{"listen", "[HOST:]PORT", "Serve the page; only to this machine unless a host is given"},
             {"listen-token-file", "FILE", "The file with the token that readers must give"},
             {"no-token", "", "Let anyone who can reach the address read the page"},
             {"output-file", "FILE", "Write the page here, whole or not at all"},
             {"costs", "", "Also show each project's cost, forecast, budget and credit, and serve /invoice.json"},
             {"month", "MONTH", "The month that the page opens with: 2025-10, last, or by default current"},
             interval_option(
                 "The pause between readings, by default 30s. For a file, how often cron writes it; by default 5m"),
             accept_inputs_option(),
             idle_for_option()}}},
          money_input_options()),
      .run = run_dashboard};
}

}  // namespace gpuacct::cmd
