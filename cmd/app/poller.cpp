#include "app/poller.h"

#include <algorithm>
#include <thread>

#include <filesystem>
#include "app/findings.h"
#include "app/inputs.h"
#include "app/options.h"
#include "app/sources.h"
#include "gpuacct/base/text.h"
#include "gpuacct/input/operand.h"
#include "gpuacct/model/twins.h"
#include "gpuacct/system/files.h"

namespace gpuacct::cmd {
namespace {

using namespace std::chrono_literals;

/// How long a round waits for the sources. A slower source is shown when it answers.
constexpr auto round_patience = 1s;
constexpr auto first_round_patience = 5s;
constexpr auto between_looks = 10ms;
/// Files that are saved hourly are a little over an hour old now and then.
constexpr Seconds usual_stale_after = 90 * minute;

/// The operands by the cluster that they name. One without a name may belong to any, so then all are read together.
std::map<Symbol, std::vector<std::string>> operands_by_cluster(const Context& context) {
  std::map<Symbol, std::vector<std::string>> groups;
  for (const std::string& operand : context.args.operands) {
    const Symbol name = parse_operand(operand).cluster;
    if (name.empty()) return {{Symbol(), context.args.operands}};
    const auto& renamed = context.terms().renamed;
    groups[renamed.contains(name) ? renamed.at(name) : name].push_back(operand);
  }
  return groups;
}

/// A folder that is given without CLUSTER= stands for the whole site, so it should have every cluster for which the
/// hostname table lists cards. This finds a file that was already gone before the first run.
void require_configured_clusters(const Context& context, Gathered& all) {
  const auto is_unnamed_folder = [](const std::string& word) {
    std::error_code ignored;
    return std::filesystem::is_directory(word, ignored);
  };
  if (!context.filter.values().clusters.empty() || !std::ranges::all_of(all.health, &SourceHealth::is_up) ||
      std::ranges::none_of(context.args.operands, is_unnamed_folder))
    return;
  for (const HostEntry& entry : context.terms().hosts.entries()) {
    if (entry.cluster.empty() || !entry.when.contains(context.now) ||
        std::ranges::count(all.clusters, entry.cluster, &Cluster::name) > 0)
      continue;
    all.notes.incomplete(
        {"cluster-not-in-input", entry.cluster},
        "{0}: the hostname table lists its cards, and no file has that cluster's name; give its files as "
        "{0}=PATH, or name the other clusters with --cluster",
        entry.cluster.str());
  }
}

}  // namespace

Poller::Poller(const Context& context, Options options)
    : context_(context),
      options_(std::move(options)),
      limits_{options_.interval, context.args.get("stale-after", parse_duration).value_or(usual_stale_after),
              options_.finds_idle && check_options(context).idle_for},
      reloader_(context),
      expected_(context.args.operands, context.args.has("accept-inputs") ? "" : options_.expected_files) {
  context_.polls = true;
  context_.ledger.reset();
  // A missing path is an error on the first run. If an earlier run could read it, its cluster is reported as down.
  if (expected_.clusters().empty()) inputs_at(context, context.args.operands);
  add_files();
  set_sources(sources_in(context_));
}

std::vector<Source> Poller::sources_in(const Context& context) const {
  std::vector<Source> sources = chosen_in_service(context);
  if (!sources.empty() || !context.args.operands.empty()) return sources;
  sources = default_sources(context);
  if (sources.empty() && !options_.may_have_no_input)
    fail(
        "nothing to read; configure 'sources', add --source kubernetes or --source slurm, or name files (- is a pipe)");
  return sources;
}

void Poller::add_files() {
  for (auto& [cluster, paths] : operands_by_cluster(context_)) feeds_.emplace_back(std::move(paths), cluster, limits_);
}

void Poller::set_sources(const std::vector<Source>& sources) {
  std::list<Feed> earlier;
  earlier.swap(feeds_);
  while (!earlier.empty() && !earlier.front().source()) {
    earlier.front().renew(std::nullopt);
    feeds_.splice(feeds_.end(), earlier, earlier.begin());
  }
  for (const Source& source : sources) {
    const auto same = std::ranges::find_if(earlier, [&](const Feed& feed) {
      return feed.source()->label() == source.label() && feed.source()->platform == source.platform;
    });
    if (same == earlier.end()) {
      feeds_.emplace_back(source, limits_);
      continue;
    }
    same->renew(source);
    feeds_.splice(feeds_.end(), earlier, same);
  }
  removed_.splice(removed_.end(), earlier);
}

void Poller::start_round() {
  context_.now = context_.clock();
  for (Feed& feed : feeds_) feed.start(context_);
}

bool Poller::take_answers() {
  for (Feed& feed : removed_) feed.take(expected_, context_.filter);
  removed_.remove_if([](const Feed& feed) { return !feed.is_busy(); });
  bool has_news = false;
  for (Feed& feed : feeds_) has_news = feed.take(expected_, context_.filter) || has_news;
  return has_news;
}

std::shared_ptr<const Overview> Poller::next() {
  while (Feed::Clock::now() < round_due_) {
    if (take_answers()) return gather();
    context_.now = context_.clock();
    for (Feed& feed : feeds_) {
      if (feed.is_behind()) feed.start(context_);
    }
    const bool is_busy = std::ranges::any_of(feeds_, &Feed::is_busy) || std::ranges::any_of(feeds_, &Feed::is_behind);
    std::this_thread::sleep_until(is_busy ? Feed::Clock::now() + 10 * between_looks : round_due_);
  }
  take_answers();
  context_.now = context_.clock();
  reloader_.refresh(context_, [&](const Context& changed) {
    if (options_.check_config) options_.check_config(changed);
    set_sources(sources_in(changed));
  });
  const Feed::Clock::time_point began = Feed::Clock::now();
  start_round();
  const auto is_awaited = [&](const Feed& feed) { return feed.is_busy_since(began); };
  while (std::ranges::any_of(feeds_, is_awaited) &&
         Feed::Clock::now() < began + (last_ ? round_patience : first_round_patience)) {
    std::this_thread::sleep_for(between_looks);
    take_answers();
  }
  round_due_ = Feed::Clock::now() + std::chrono::seconds(options_.interval);
  return gather();
}

std::shared_ptr<const Overview> Poller::read_all_now() {
  start_round();
  while (std::ranges::any_of(feeds_, &Feed::is_busy)) {
    std::this_thread::sleep_for(1ms);
    take_answers();
  }
  return gather();
}

std::shared_ptr<const Overview> Poller::look_once(Context& context) {
  std::shared_ptr<const Overview> overview = read_all_now();
  // A page that an earlier run wrote has to say that its clusters are down.
  const bool was_read_before = !options_.expected_files.empty() && !expected_.clusters().empty();
  if (!overview->sources.empty() && std::ranges::none_of(overview->sources, &SourceHealth::is_up) && !was_read_before)
    fail("{}", overview->notes.why_incomplete());
  context.notes.add(overview->notes);
  context.filter = {};  // The overview's notes already name the filters that matched nothing.
  return overview;
}

std::shared_ptr<const Overview> Poller::overview_of(Gathered all) const {
  refuse_namesakes(all.clusters);
  refuse_twins(all.clusters);
  auto overview = std::make_shared<Overview>(std::move(all.clusters), std::move(all.health), context_.terms(),
                                             check_options(context_), context_.filter, std::move(all.notes),
                                             options_.depth(context_));
  overview->config_fault = reloader_.fault();
  return overview;
}

std::shared_ptr<const Overview> Poller::gather() {
  context_.now = context_.clock();
  const bool files_lack_nodes =
      std::ranges::none_of(feeds_, [](const Feed& feed) { return !feed.source() && feed.has_nodes(); });
  Gathered all;
  for (const Feed& feed : feeds_) feed.report(context_.now, expected_, files_lack_nodes, context_.filter, all);
  require_configured_clusters(context_, all);
  try {
    return last_ = overview_of(std::move(all));
  } catch (const Error& error) {
    if (!last_) throw;
    // The inputs conflict, as when two give the same cluster. Any of them may be wrong, so all keep their last rows.
    Gathered earlier{last_->clusters, last_->sources, {}};
    for (SourceHealth& source : earlier.health) {
      source.state = SourceHealth::State::down;
      source.fault = error.what();
    }
    earlier.notes.incomplete({"source-failed"}, "{}", error.what());
    return overview_of(std::move(earlier));
  }
}

void NoteLog::say_new(const Context& context, Notes notes) {
  for (const Notes::Entry& note : notes.entries()) {
    if (std::ranges::count(said_.entries(), note.text, &Notes::Entry::text) == 0 && context.prints(note.level))
      say(note.text);
  }
  said_ = std::move(notes);
}

Notes config_notes(const Poller& poller, const Overview& overview) {
  Notes notes = poller.context().notes;
  if (const auto& fault = overview.config_fault)
    notes.warn({"config-unusable", fault->place}, "{}; the last good configuration stays in force", fault->reason);
  return notes;
}

Option interval_option(std::string_view help) { return {"interval", "DURATION", help}; }

Seconds interval_of(const Context& context, Seconds usual) {
  return context.args.get("interval", parse_short_duration).value_or(usual);
}

Option accept_inputs_option() {
  return {"accept-inputs", "", "Forget the files that an earlier run read; use it once after removing some on purpose"};
}

std::vector<OptionGroup> with_polling_options(std::vector<OptionGroup> own, OptionGroup input) {
  const Option stale_after{"stale-after", "DURATION",
                           "A file that has not been written for this long is stale; by default 90m, and 0 for never"};
  own.front() = adding(adding(adding(own.front(), {stale_after}), leftover_options()), message_options());
  own.insert(own.end(), {filter_options(), hiding({"step"}, std::move(input))});
  return own;
}

}  // namespace gpuacct::cmd
