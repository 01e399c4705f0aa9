#include "app/inputs.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "app/sources.h"
#include "gpuacct/audit/joins.h"
#include "gpuacct/base/text.h"
#include "gpuacct/billing/unmatched.h"
#include "gpuacct/books/preparation.h"
#include "gpuacct/history/reconcile.h"
#include "gpuacct/readers/read.h"
#include "gpuacct/system/progress.h"
#include "gpuacct/system/terminal.h"
#include "registry/aim.h"

namespace gpuacct::cmd {

namespace {

std::string describe_paths(const std::vector<std::string>& paths) {
  return paths.front() == "-" ? "standard input" : abridged(paths);
}

}  // namespace

ReadOptions read_options(const Context& context) {
  ReadOptions options{.now = context.now,
                      .input_zone = context.args.get("input-timezone", TimeZone::named),
                      .step = context.args.get("step", parse_short_duration),
                      .threads = static_cast<unsigned>(context.args.count("threads", 1, 256).value_or(0)),
                      .regions = context.args.all("region"),
                      .is_own_table = is_own_table,
                      .renamed = context.terms().renamed};
  if (!options.input_zone) options.input_zone = context.config.input_zone;
  for (const Source& source : context.config.sources) {
    options.known_clusters[source.platform].insert(source.name.str());
  }
  // A file need not be from any of the sources, so only a platform's one source is a safe guess.
  std::erase_if(options.known_clusters, [](const auto& entry) { return entry.second.size() > 1; });
  return options;
}

std::vector<Input> inputs_at(const Context& context, const std::vector<std::string>& paths) {
  std::vector<std::string> passed_over = context.config.files;
  if (const auto output = context.args.text("output-file")) passed_over.push_back(*output);
  std::vector<Input> inputs = find_inputs(paths, passed_over, context.polls ? &Inflow::copy_file : &Inflow::map_file);
  for (const Input& input : inputs) context.protect(input.name);
  return inputs;
}

std::vector<Cluster> read_paths(Context& context, const std::vector<std::string>& paths) {
  return read_all(context, paths, {}, {});
}

std::vector<Cluster> read_all(Context& context, const std::vector<std::string>& paths,
                              const std::vector<Source>& sources, const Question& question) {
  std::vector<Input> inputs = inputs_at(context, paths);
  Notes notes;
  std::ranges::move(live_inputs(sources, question, all_readers(), notes), std::back_inserter(inputs));
  Progress progress("inputs read");
  ReadOptions options = read_options(context);
  options.wants_history = std::ranges::count(question.topics, Topic::history) > 0;
  const Interval period = options.wants_history ? question.period : Interval();
  options.assumed_period = period;
  // Progress would be drawn over the screen, or into a log at every round.
  if (!context.polls) options.progress = [&](std::size_t done, std::size_t all) { progress.update(done, all); };
  std::vector<Cluster> clusters = with_history(read_inputs(inputs, all_readers(), options, notes), period,
                                               {.gap_tolerance = context.terms().gap_tolerance});
  context.notes.add(notes);
  context.asked = sources;
  for (Cluster& cluster : clusters) {
    if (const Source* const source = source_of(context, cluster)) aim_commands(*source, cluster.snapshot);
  }
  std::vector<std::string> places;
  if (!paths.empty()) places.push_back(describe_paths(paths));
  for (const Source& source : sources) places.push_back("source " + source.label());
  std::vector<std::string> names;
  names.reserve(clusters.size());
  for (const Cluster& cluster : clusters) names.push_back(cluster.name.str());
  context.looked_at.push_back(abridged(places) + (paths.empty() || names.empty() ? "" : " (" + abridged(names) + ")"));
  // With nothing at all to show, an empty table would look like an answer.
  if (clusters.empty() && !sources.empty() && notes.is_incomplete()) fail("{}", notes.why_incomplete());
  return clusters;
}

std::vector<Cluster> read_files(const Context& context, const std::vector<Input>& inputs, const ReadOptions& options,
                                Notes& notes) {
  std::vector<Cluster> clusters = with_history(read_inputs(inputs, all_readers(), options, notes), Interval(),
                                               {.gap_tolerance = context.terms().gap_tolerance});
  for (Cluster& cluster : clusters) {
    if (const Source* const source = source_of(context, cluster)) aim_commands(*source, cluster.snapshot);
  }
  return clusters;
}

std::vector<Cluster> read_present(Context& context, const Wanted& wanted) {
  std::vector<Topic> topics{wanted.main};
  std::ranges::copy(wanted.also, std::back_inserter(topics));
  std::vector<std::string> paths = context.args.operands;
  std::vector<Source> sources = chosen_in_service(context);
  if (paths.empty() && sources.empty()) {
    if (stdin_has_data()) {
      paths = {"-"};
    } else {
      sources = default_sources(context);
    }
  }
  if (paths.empty() && sources.empty()) {
    fail("nothing to read; add --source kubernetes or --source slurm, or give a file or a pipe with {}",
         commands_for(wanted.main));
  }
  std::vector<Cluster> clusters = read_all(
      context, paths, sources, {.topics = topics, .period = wanted.recent, .projects = context.args.all("project")});
  apply_site_tables(context.config, clusters, topics, {context.now, context.now + 1}, context.notes);
  if (wanted.is_audited) lend_readings(clusters);
  const auto will_do = [&](const Cluster& cluster) {
    const auto is_given = [&](Topic topic) { return cluster.topics.has(topic); };
    return wanted.any_will_do ? std::ranges::any_of(topics, is_given) : is_given(wanted.main);
  };
  if (std::ranges::none_of(clusters, will_do)) {
    if (!sources.empty() && context.notes.is_incomplete()) fail("{}", context.notes.why_incomplete());
    constexpr std::array nouns{"nodes", "pods or jobs", "quotas", "history", "readings", "workbenches"};
    fail("{}: there are no {} in it; give {}", paths.empty() ? "the sources" : describe_paths(paths),
         nouns.at(static_cast<std::size_t>(wanted.main)), commands_for(wanted.main));
  }
  narrow_to_question(context, clusters, topics, {context.now, context.now + 1});
  return clusters;
}

void narrow_to_question(Context& context, std::vector<Cluster>& clusters, const std::vector<Topic>& topics,
                        Interval period) {
  gpuacct::narrow_to_question(context.terms(), clusters, topics, period, context.filter, context.notes);
}

std::string commands_for(Topic topic) {
  std::vector<std::string> commands;
  for (const Reader& reader : all_readers()) {
    for (const Recipe& recipe : reader.recipes) {
      if (recipe.topic == topic) commands.push_back(fmt::format("'{}'", recipe.command));
    }
  }
  return "the output of " + join(commands, " or ");
}

}  // namespace gpuacct::cmd
