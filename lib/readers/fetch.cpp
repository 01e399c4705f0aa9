#include "gpuacct/readers/fetch.h"

#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/base/parallel.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"

namespace gpuacct {

Seconds parse_short_duration(std::string_view text) {
  const Seconds step = all_digits(text) ? parse_count(text) : parse_duration(text);
  if (step < 1 || step > day) fail("expected a time from 1s to 1d, such as 15m");
  return step;
}

bool Fetch::wants(Topic topic) const { return std::ranges::count(question.topics, topic) > 0; }

void Fetch::add(Getter get, Interval asked, std::optional<Seconds> step) {
  const auto open = [get = std::move(get)](Inflow&, Notes& notes) -> std::optional<TextFile> {
    std::optional<std::string> bytes = get(notes);
    if (!bytes) return std::nullopt;
    return TextFile::from_bytes(std::move(*bytes));
  };
  add_opener(open, asked, step);
}

void Fetch::add_opener(Opener get, Interval asked, std::optional<Seconds> step) {
  auto live = std::make_shared<Input::Live>(Input::Live{.asked = asked, .step = step});
  const auto open = [live, get = std::move(get)](Inflow& inflow) { return get(inflow, live->notes); };
  inputs.push_back({.name = "source " + source.label(), .cluster = source.name, .open = open, .live = live});
}

void Fetch::add_command(std::vector<std::string> command, std::vector<std::string> environment, Interval asked) {
  const auto get = [&from = source, command = std::move(command), environment = std::move(environment)](Notes&) {
    std::string output = output_of(command.front(), run_on(from, command, environment));
    if (trim(output).empty()) fail("'{}' printed nothing", join(command, " "));
    return output;
  };
  add(get, asked);
}

std::vector<Interval> Fetch::windows(Seconds length) const {
  std::vector<Interval> all;
  for (Interval rest = question.period.clip(source.lifetime); !rest.empty(); rest.start = all.back().end) {
    all.push_back(rest.clip({.end = {(rest.start.epoch / length + 1) * length}}));
  }
  return all;
}

Process process_on(const Source& source, std::vector<std::string> command,
                   const std::vector<std::string>& environment) {
  if (source.prefix.empty())
    return {.command = std::move(command), .environment = environment, .timeout = source.timeout};
  // Our environment variables do not reach the remote host, so they go on the command line. ssh passes that to a shell.
  if (!environment.empty()) {
    command.insert(command.begin(), environment.begin(), environment.end());
    command.insert(command.begin(), "env");
  }
  const auto is_ssh = [](const std::string& word) { return word == "ssh" || word.ends_with("/ssh"); };
  if (std::ranges::any_of(source.prefix, is_ssh)) std::ranges::transform(command, command.begin(), shell_word);
  command.insert(command.begin(), source.prefix.begin(), source.prefix.end());
  return {.command = std::move(command), .timeout = source.timeout};
}

Outcome run_on(const Source& source, std::vector<std::string> command, const std::vector<std::string>& environment) {
  return run_process(process_on(source, std::move(command), environment));
}

std::string output_of(const std::string& program, Outcome outcome) {
  // Slurm's clients can say that they failed and still exit 0.
  const bool complained =
      contains(outcome.errors, program + ": error:") && std::ranges::count(outcome.output, '\n') < 2;
  if (outcome.status == 0 && !complained) return std::move(outcome.output);
  fail("{} failed with status {}{}{}", program, outcome.status, outcome.complaint().empty() ? "" : ": ",
       outcome.complaint());
}

std::vector<Input> live_inputs(std::span<const Source> sources, const Question& question,
                               std::span<const Reader> readers, Notes& notes) {
  std::vector<Fetch> fetches;
  fetches.reserve(sources.size());
  for (const Source& source : sources) fetches.emplace_back(source, question);
  std::vector<Notes> failures(sources.size());
  parallel_for(sources.size(), static_cast<unsigned>(sources.size()), [&](std::size_t index) {
    for (const Reader& reader : readers) {
      try {
        if (reader.fetch != nullptr) reader.fetch(fetches[index]);
      } catch (const Error& error) {
        failures[index].incomplete({"source-failed", sources[index].label()}, "source {}: {}", sources[index].label(),
                                   error.what());
      }
    }
  });
  std::vector<Input> inputs;
  for (Fetch& fetch : fetches) std::ranges::move(fetch.inputs, std::back_inserter(inputs));
  for (const Notes& failure : failures) notes.add(failure);
  return inputs;
}

}  // namespace gpuacct
