#include "app/inputs.h"

#include <algorithm>
#include <array>

#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "gpuacct/readers/read.h"
#include "gpuacct/system/terminal.h"

namespace gpuacct::cmd {
namespace {

Seconds parse_step(const std::string& text) {
  const Seconds step = all_digits(text) ? parse_count(text) : parse_duration(text);
  if (step < 1 || step > day) fail("expected a time from 1s to 1d, such as 15m");
  return step;
}

unsigned parse_threads(const std::string& text) {
  const std::int64_t threads = parse_count(text);
  if (threads < 1 || threads > 256) fail("expected 1 to 256");
  return static_cast<unsigned>(threads);
}

}  // namespace

ReadOptions read_options(const Context& context) {
  return {.now = context.now,
          .input_zone = context.args.get("input-timezone", TimeZone::named),
          .step = context.args.get("step", parse_step),
          .threads = context.args.get("threads", parse_threads).value_or(0),
          .is_own_table = is_own_table};
}

std::vector<Cluster> read_paths(Context& context, const std::vector<std::string>& paths) {
  std::vector<std::string> passed_over = context.config.files;
  if (const auto output = context.args.text("output-file")) passed_over.push_back(*output);
  const std::vector<Input> inputs = find_inputs(paths, passed_over);
  for (const Input& input : inputs) context.protect(input.name);
  return read_inputs(inputs, all_readers(), read_options(context), context.notes);
}

std::vector<Cluster> read_present(Context& context, const std::vector<Topic>& topics) {
  const std::vector<std::string>& operands = context.args.operands;
  if (operands.empty() && !stdin_has_data())
    fail("nothing to read; give a file, or pipe in {}", commands_for(topics.front()));
  std::vector<Cluster> clusters = read_paths(context, operands.empty() ? std::vector<std::string>{"-"} : operands);
  if (std::ranges::none_of(clusters, [&](const Cluster& cluster) { return cluster.topics.has(topics.front()); })) {
    constexpr std::array nouns{"nodes", "pods or jobs", "quotas", "history", "readings"};
    fail("{}: there are no {} in it; give {}", operands.empty() ? "standard input" : abridged(operands),
         nouns.at(static_cast<std::size_t>(topics.front())), commands_for(topics.front()));
  }
  narrow_to_question(context, clusters, topics, {context.now, context.now + 1});
  return clusters;
}

void narrow_to_question(Context& context, std::vector<Cluster>& clusters, const std::vector<Topic>& topics,
                        Interval period) {
  std::vector<Symbol> names;
  names.reserve(clusters.size());
  for (const Cluster& cluster : clusters) names.push_back(cluster.name);
  report_unseen_clusters(context.terms(), names, period, context.notes);
  std::erase_if(clusters, [&](const Cluster& cluster) { return !context.filter.keeps_cluster(cluster.name); });
  for (const Cluster& cluster : clusters) {
    for (const Topic topic : topics) context.notes.add(cluster.topics.notes(topic));
  }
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
