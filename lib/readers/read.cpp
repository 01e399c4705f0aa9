#include "gpuacct/readers/read.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <set>
#include <typeindex>

#include "gpuacct/base/error.h"
#include "gpuacct/base/parallel.h"
#include "gpuacct/base/text.h"
#include "gpuacct/input/chatter.h"
#include "gpuacct/model/twins.h"

namespace gpuacct {
namespace {

/// Live inputs are mostly waited for, so their number does not go by the cores.
constexpr unsigned live_threads = 8;

/// Content that no reader knows. In a folder it is skipped; anywhere else it is an Error like any other.
class Unrecognised : public Error {
 public:
  using Error::Error;
};

bool read_documents(const TextFile& file, std::string_view text, std::span<const Reader> readers, Intake& intake) {
  std::vector<std::string_view> long_lists;
  for (const Reader& reader : readers) std::ranges::copy(reader.long_lists, std::back_inserter(long_lists));
  bool known = false;
  bool foreign = false;
  each_document(file, text, long_lists, [&](const Document& document) {
    const bool read = std::ranges::any_of(readers, [&](const Reader& reader) {
      return reader.read_document != nullptr && reader.read_document(document, intake);
    });
    (read ? known : foreign) = true;
    if (known && foreign) fail("it mixes cluster output with a document of another kind; save each on its own");
  });
  return !foreign;
}

void read_content(const TextFile& file, std::span<const Reader> readers, Intake& intake) {
  const std::string_view text = without_chatter(file, file.text());
  if (text.empty() && intake.name() == standard_input) {
    fail(
        "it is empty, so the command before the pipe probably failed; to read the configured sources, as from cron, "
        "add --source all");
  }
  if (text.empty()) throw Unrecognised("it is empty; check that the command that wrote it succeeded");
  const auto reads_it = [&](const Reader& reader) {
    return reader.read_text != nullptr && reader.read_text(file, text, intake);
  };
  if (!looks_like_json(text) && std::ranges::any_of(readers, reads_it)) return;
  // Any prose with a colon looks like YAML, and need not be valid as such.
  const bool structured =
      looks_like_json(text) ||
      (looks_like_yaml(text) && (contains(text, "kind:") || contains(text, "apiVersion:") || contains(text, "quota")));
  intake.is_empty_list = text.size() < 16 && join(words(text), "") == "[]";
  if (structured && read_documents(file, text, readers, intake)) return;
  std::string_view rest = text;
  throw Unrecognised(fmt::format(
      "not a kind of output that gpuacct reads (it begins {}); see 'gpuacct --help' for the commands that give one",
      quote(trim(take_line(rest)).substr(0, 40))));
}

/// The clusters that an input's data names.
std::set<std::string> names_in(Intake& intake) {
  std::set<std::string> names;
  for (const Intake::Entry& entry : intake.entries()) {
    if (!entry.cluster.empty()) names.insert(entry.cluster.str());
  }
  return names;
}

/// Returns why the input was skipped, if it was.
std::string read_one(const Input& input, std::span<const Reader> readers, Intake& intake) {
  return in_file(input.name, [&]() -> std::string {
    const TextFile file = input.open();
    try {
      read_content(file, readers, intake);
    } catch (const Unrecognised& error) {
      const bool is_table = intake.options().is_own_table && intake.options().is_own_table(file.text());
      if (input.in_folder) return is_table ? "" : error.what();
      if (is_table)
        fail(
            "this is a table or a configuration, not cluster output; give it with --config or a flag such as "
            "--rates-file");
      throw;
    }
    return {};
  });
}

/// What a live source fails to give leaves nothing behind, not even the part that was read.
void read_live(const Input& input, Input::Live& live, std::span<const Reader> readers, Intake& intake) {
  try {
    const TextFile file = input.open();
    if (!live.absent) read_content(file, readers, intake);

    if (!input.cluster.empty() && names_in(intake).size() > 1)
      fail("it answers for several clusters ({}); pick one with 'selector'", join(names_in(intake), ", "));
  } catch (const Error& error) {
    intake.entries().clear();
    live.notes.incomplete("{}: {}", input.name, error.what());
  }
}

/// An empty list does not say what it is a list of. Among other inputs it adds nothing; alone, it is an answer.
void read_lone_empty_list(std::span<const Input> inputs, std::span<const Reader> readers,
                          std::vector<Intake>& intakes) {
  if (std::ranges::any_of(intakes, [](Intake& intake) { return !intake.entries().empty(); })) return;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    Intake& intake = intakes[index];
    if (!intake.is_empty_list || inputs[index].live) continue;
    for (const Reader& reader : readers) {
      if (reader.read_empty_list != nullptr) reader.read_empty_list(intake);
    }
    // A ledger must not gain a second cluster of one name from a guess.
    std::erase_if(intake.entries(), [&](const Intake::Entry& entry) {
      return intake.options().wants_sightings &&
             std::ranges::any_of(intake.options().known_clusters, [&](const auto& known) {
               return known.first != entry.platform && known.second.contains(inputs[index].cluster.str());
             });
    });
  }
}

/// Gives every draft its cluster's name.
void name_clusters(std::span<const Input> inputs, std::vector<Intake>& intakes, const ReadOptions& options) {
  std::map<Platform, std::set<std::string>> named;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const std::set<std::string> in_data = names_in(intakes[index]);
    for (Intake::Entry& entry : intakes[index].entries()) {
      if (!inputs[index].cluster.empty()) entry.cluster = inputs[index].cluster;
      if (options.renamed.contains(entry.cluster)) entry.cluster = options.renamed.at(entry.cluster);
      if (!entry.cluster.empty()) named[entry.platform].insert(entry.cluster.str());
    }
    if (in_data.size() > 1 && !inputs[index].cluster.empty()) {
      fail("{}: it holds several clusters ({}), so it cannot be given one name; leave out '{}='", inputs[index].name,
           join(in_data, ", "), inputs[index].cluster.str());
    }
  }
  named.insert(options.known_clusters.begin(), options.known_clusters.end());
  for (Intake& intake : intakes) {
    for (Intake::Entry& entry : intake.entries()) {
      if (!entry.cluster.empty()) continue;
      const std::set<std::string>& candidates = named[entry.platform];
      if (candidates.size() > 1) {
        fail("{}: it does not name its cluster, and could belong to {}; give it as CLUSTER=PATH", intake.name(),
             join(candidates, " or "));
      }
      entry.cluster = Symbol(candidates.empty() ? to_string(entry.platform) : *candidates.begin());
    }
  }
}

}  // namespace

std::vector<Cluster> read_inputs(std::span<const Input> inputs, std::span<const Reader> readers,
                                 const ReadOptions& options, Notes& notes) {
  // The threads go to the inputs, or, where those are few, to the parts of each.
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
      read_live(inputs[index], *inputs[index].live, readers, intakes[index]);
    } else {
      skipped[index] = read_one(inputs[index], readers, intakes[index]);
    }
    if (options.progress) options.progress(++done, inputs.size());
  });
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    if (inputs[index].live) notes.add(inputs[index].live->notes);
    if (!skipped[index].empty()) notes.incomplete("{}: skipped: {}", inputs[index].name, skipped[index]);
  }
  read_lone_empty_list(inputs, readers, intakes);
  name_clusters(inputs, intakes, options);

  std::map<std::pair<Symbol, Platform>, std::map<std::type_index, std::unique_ptr<Draft>>> drafts;
  for (Intake& intake : intakes) {
    for (auto& [platform, cluster, draft] : intake.entries()) {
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
  std::vector<Cluster> clusters;
  for (auto& [key, kinds] : drafts) {
    Cluster& cluster = clusters.emplace_back(Cluster{.name = key.first, .platform = key.second});
    for (auto& [kind, draft] : kinds) {
      cluster.topics.add(draft->topics);
      draft->finish(cluster, options);
      draft.reset();
    }
    unite(cluster.usage);
    unite(cluster.readings);
    unite(cluster.peaks);
    for (const Reader& reader : readers) {
      for (const Recipe& recipe : reader.recipes) {
        if (recipe.platform == cluster.platform) cluster.topics.command(recipe.topic) = recipe.command;
      }
    }
  }
  refuse_twins(clusters);
  return clusters;
}

}  // namespace gpuacct
