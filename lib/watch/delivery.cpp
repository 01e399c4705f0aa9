#include "delivery.h"

#include <unistd.h>

#include <array>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/unicode.h"
#include "gpuacct/output/render.h"
#include "gpuacct/system/files.h"
#include "gpuacct/system/http.h"
#include "gpuacct/system/process.h"
#include "gpuacct/system/secret.h"

namespace gpuacct {
namespace {

using Kind = Destination::Kind;

/// An event that is delivered late includes its time.
std::string line_of(const Event& event, Instant now) {
  return fmt::format("{}: {}{}\n", event.cluster, event.text, event.at < now ? " (at " + rfc3339(event.at) + ")" : "");
}

std::string slack_body(const std::vector<Event>& events, Instant now) {
  constexpr std::size_t longest_text = 3900;  // Of Slack's 4,000, with room for the last line.
  constexpr std::size_t longest_line = 600;
  std::string text;
  for (std::size_t index = 0; index < events.size(); ++index) {
    std::string line = shorten(trim(line_of(events[index], now)), longest_line) + "\n";
    line = replace_all(replace_all(replace_all(line, "&", "&amp;"), "<", "&lt;"), ">", "&gt;");
    if (text.size() + line.size() > longest_text) {
      text += fmt::format("and {} more", events.size() - index);
      break;
    }
    text += line;
  }
  return fmt::format("{{\"text\":{},\"mrkdwn\":false}}\n", json_string(trim(text)));
}

std::string json_body(const std::vector<Event>& events) {
  using Type = Column::Kind;
  const std::vector<Field<Event>> fields{
      {{"time", Type::time}, [](const Event& e) -> Cell { return e.at; }},
      {{"rule", Type::text}, [](const Event& e) -> Cell { return e.rule; }},
      {{"state", Type::text}, [](const Event& e) -> Cell { return e.started ? "started" : "ended"; }},
      {{"cluster", Type::text}, [](const Event& e) -> Cell { return e.cluster; }},
      {{"subject", Type::text}, [](const Event& e) -> Cell { return e.subject; }},
      {{"text", Type::text}, [](const Event& e) -> Cell { return e.text; }}};
  return render(tabulate(fields, events), {.format = Format::json});
}

std::string url_of(const Hook& hook) {
  if (hook.kind == Hook::Kind::file) return secret_in_file(hook.value);
  return hook.kind == Hook::Kind::environment ? secret_in_environment(hook.value) : hook.value;
}

void post(const Hook& hook, const std::string& body) {
  const std::string url = url_of(hook);
  const long status =
      send({.url = url}, {.body = body, .content_type = "application/json", .timeout = 10, .attempts = 3}).status;
  if (status / 100 != 2) fail("{} answered {}", origin_of(url), status);
}

}  // namespace

std::string kind_name(const Destination& destination) {
  constexpr std::array names{"stdout", "slack", "webhook", "command"};
  return names.at(static_cast<std::size_t>(destination.kind));
}

std::string compose(const Destination& destination, const std::vector<Event>& events, Instant now) {
  if (destination.kind == Kind::slack) return slack_body(events, now);
  if (destination.kind == Kind::webhook) return json_body(events);
  std::string text;
  for (const Event& event : events) text += line_of(event, now);
  return text;
}

void deliver(const Destination& destination, const std::string& message) {
  if (destination.kind == Kind::standard_output) return write_all(STDOUT_FILENO, message, "standard output");
  if (destination.kind != Kind::command) return post(destination.hook, message);
  const Outcome outcome = run_process({.command = destination.command, .input = message, .timeout = 30});
  if (outcome.status != 0)
    fail("it exited with {}{}", outcome.status, outcome.errors.empty() ? "" : ": " + outcome.complaint());
}

}  // namespace gpuacct
