#include "gpuacct/readers/read.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <new>
#include <typeindex>

#include "gpuacct/base/error.h"
#include "gpuacct/base/parallel.h"
#include "gpuacct/base/text.h"
#include "naming.h"
#include "recognise.h"

namespace gpuacct {
namespace {

/// Live inputs mostly wait for an answer, so the number of threads for them does not depend on the cores.
constexpr unsigned live_threads = 8;

/// Returns why the input was skipped, if it was.
std::string read_or_skip(const Input& input, std::span<const Reader> readers, Intake& intake) {
  Inflow inflow(list_reader(readers, intake));
  const std::optional<TextFile> file = input.open(inflow);
  try {
    if (file) read_content(*file, readers, intake);
  } catch (const Unrecognised& error) {
    const bool is_table = intake.options().is_own_table && intake.options().is_own_table(file->text());
    if (input.in_folder) return is_table ? "" : error.what();
    if (is_table)
      fail(
          "this is a table or a configuration, not cluster output; give it with --config or a flag such as "
          "--rates-file");
    throw;
  }
  return {};
}

std::string read_one(const Input& input, std::span<const Reader> readers, Intake& intake) {
  return in_file(input.name, [&] {
    try {
      return read_or_skip(input, readers, intake);
    } catch (const std::bad_alloc&) {
      intake.entries().clear();
      fail("out of memory while reading it; give smaller files, or uncompressed files instead of pipes and gzip");
    }
  });
}

/// If a live input fails, everything that was read from it is dropped.
void read_live(const Input& input, Input::Live& live, std::span<const Reader> readers, unsigned threads,
               Intake& intake) {
  try {
    std::optional<ListReader> lists = list_reader(readers, intake);
    // The list of pods is by far the longest, so one list gets all the threads.
    if (lists) lists->threads = threads;
    Inflow inflow(std::move(lists));
    if (const std::optional<TextFile> file = input.open(inflow)) read_content(*file, readers, intake);
    if (!input.cluster.empty() && names_in(intake).size() > 1)
      fail("it answers for several clusters ({}); pick one with 'selector'", join(names_in(intake), ", "));
  } catch (const Error& error) {
    intake.entries().clear();
    live.notes.incomplete({"unreadable-input", input.name}, "{}: {}", input.name, error.what());
  }
}

/// An empty list does not say what it is a list of. It is ignored beside other inputs, and is an empty answer if it is
/// alone.
void read_lone_empty_list(std::span<const Input> inputs, std::span<const Reader> readers,
                          std::vector<Intake>& intakes) {
  if (std::ranges::any_of(intakes, [](Intake& intake) { return !intake.entries().empty(); })) return;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    Intake& intake = intakes[index];
    if (!intake.is_empty_list || inputs[index].live) continue;
    for (const Reader& reader : readers) {
      if (reader.read_empty_list != nullptr) reader.read_empty_list(intake);
    }
    // The platform is only a guess, so it must not create a second cluster with the name of a known one.
    std::erase_if(intake.entries(), [&](const Intake::Entry& entry) {
      return std::ranges::any_of(intake.options().known_clusters, [&](const auto& known) {
        return known.first != entry.platform && known.second.contains(inputs[index].cluster.str());
      });
    });
  }
}

void report_topics(std::vector<Intake>& intakes, const ReadOptions& options) {
  for (Intake& intake : intakes) {
    for (const Intake::Entry& entry : intake.entries()) {
      for (const Topic topic : {Topic::nodes, Topic::holdings, Topic::quotas, Topic::readings, Topic::owners}) {
        if (entry.draft->topics.has(topic) || intake.supports.contains(topic))
          options.on_given(intake.name(), entry.cluster, topic);
      }
    }
  }
}

/// Adds to the batch what a snapshot of any platform gives to history: its nodes, and which virtual machines they are.
void complete_batch(const Cluster& cluster, Instant now, Batch& batch) {
  // If the input has history too, only the snapshot's nodes are kept.
  if (has_history(cluster)) {
    std::erase_if(batch.outputs,
                  [](const Output& output) { return output.observation.kind == Observation::Kind::snapshot; });
  }
  std::vector<NodeReport> nodes;
  for (const Node& node : cluster.snapshot.nodes) {
    if (node.name.empty()) continue;
    const NodeOrigin origin = node.seen            ? NodeOrigin::snapshot
                              : node.may_have_more ? NodeOrigin::partial_configuration
                                                   : NodeOrigin::configuration;
    for (Pool& pool : nodes.emplace_back(NodeReport{node.name, origin, std::nullopt, node.pools}).pools) {
      if (!node.available) pool.usable = 0;
      pool.touched = pool.used = std::nullopt;
    }
  }
  if (nodes.empty()) return;
  const bool is_snapshot = nodes.front().origin == NodeOrigin::snapshot;
  Records& records = batch.add(Observation::Kind::nodes, now, is_snapshot).records;
  records.nodes = std::move(nodes);
  std::ranges::copy_if(cluster.snapshot.witnesses, std::back_inserter(records.witnesses), &Witness::is_standing);
}

}  // namespace

void Intake::absorb(Intake& part) {
  supports.merge(part.supports);
  for (Entry& more : part.entries_) {
    Draft& draft = *more.draft;
    const auto same = std::ranges::find_if(entries_, [&](const Entry& entry) {
      const Draft& own = *entry.draft;
      return entry.cluster == more.cluster && typeid(own) == typeid(draft);
    });
    if (same == entries_.end()) {
      entries_.push_back(std::move(more));
    } else {
      same->draft->topics.add(draft.topics);
      same->draft->absorb(draft);
    }
  }
}

std::vector<ClusterInput> read_inputs(std::span<const Input> inputs, std::span<const Reader> readers,
                                      const ReadOptions& options, Notes& notes) {
  // Threads read different inputs. If there are few inputs, they read different parts of each.
  ReadOptions each = options;
  each.threads = inputs.size() > 2 * std::size_t{thread_count(options.threads)} ? 1 : options.threads;
  std::vector<Intake> intakes;
  unsigned threads = options.threads;
  for (const Input& input : inputs) {
    each.asked = input.live ? std::optional(input.live->asked) : std::nullopt;
    each.step = input.live ? input.live->step : options.step;
    if (input.live && options.threads == 0) threads = live_threads;
    intakes.emplace_back(input.name, each);
  }
  std::vector<std::string> skipped(inputs.size());
  std::atomic<std::size_t> done = 0;
  parallel_for(inputs.size(), threads, [&](std::size_t index) {
    if (inputs[index].live) {
      read_live(inputs[index], *inputs[index].live, readers, options.threads, intakes[index]);
    } else {
      skipped[index] = read_one(inputs[index], readers, intakes[index]);
    }
    if (options.progress) options.progress(++done, inputs.size());
  });
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    if (inputs[index].live) notes.add(inputs[index].live->notes);
    if (!skipped[index].empty())
      notes.incomplete({"unreadable-input", inputs[index].name}, "{}: skipped: {}", inputs[index].name, skipped[index]);
  }
  read_lone_empty_list(inputs, readers, intakes);
  name_clusters(inputs, intakes, options);
  if (options.on_given) report_topics(intakes, options);

  std::map<std::pair<Symbol, Platform>, std::map<std::type_index, std::unique_ptr<Draft>>> drafts;
  std::map<std::pair<Symbol, Platform>, std::vector<std::string>> origins;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    // All pieces from one source count as one origin.
    const std::string_view whole_name = inputs[index].name;
    const std::string_view name = inputs[index].live ? before(whole_name, ", ") : whole_name;
    for (auto& [platform, cluster, draft] : intakes[index].entries()) {
      std::vector<std::string>& names = origins[{cluster, platform}];
      if (names.empty() || names.back() != name) names.emplace_back(name);
      Draft& part = *draft;
      auto& whole = drafts[{cluster, platform}][typeid(part)];
      if (!whole) {
        whole = std::move(draft);
        continue;
      }
      whole->topics.add(part.topics);
      whole->absorb(part);
      draft.reset();
    }
  }
  std::vector<ClusterInput> clusters;
  for (auto& [key, kinds] : drafts) {
    auto& [cluster, batch] = clusters.emplace_back();
    std::tie(cluster.name, cluster.platform) = std::tie(batch.cluster, batch.platform) = key;
    batch.origin = abridged(origins[key]);
    for (auto& [kind, draft] : kinds) {
      cluster.topics.add(draft->topics);
      draft->finish(cluster, batch, options);
      draft.reset();
    }
    if (options.wants_history) complete_batch(cluster, options.now, batch);
    for (const Reader& reader : readers) {
      for (const Recipe& recipe : reader.recipes) {
        if (recipe.platform == cluster.platform) cluster.topics.command(recipe.topic) = recipe.command;
      }
    }
  }

  return clusters;
}

}  // namespace gpuacct
