#include "app/poller.h"

#include <algorithm>
#include <iterator>

#include "app/findings.h"
#include "app/inputs.h"
#include "app/options.h"
#include "app/sources.h"
#include "gpuacct/base/parallel.h"
#include "gpuacct/base/text.h"
#include "gpuacct/books/preparation.h"
#include "gpuacct/model/twins.h"

namespace gpuacct::cmd {
namespace {

/// Half of the pods would look like free GPUs, so what is incomplete is refused whole.
void require_whole(const std::vector<Cluster>& clusters, Notes notes) {
  for (const Cluster& cluster : clusters) {
    for (const Topic topic : {Topic::nodes, Topic::holdings}) notes.add(cluster.topics.notes(topic));
  }
  if (notes.is_incomplete()) fail("{}", notes.why_incomplete());
  if (std::ranges::none_of(clusters, [](const Cluster& cluster) { return cluster.topics.has(Topic::nodes); }))
    fail("there are no nodes in it; give {}", commands_for(Topic::nodes));
}

}  // namespace

Poller::Poller(const Context& context, Overview::Depth depth) : context_(context), depth_(depth) {
  context_.polls = true;
  context_.notes = {};
  context_.ledger.reset();
  std::vector<Source> sources = chosen_in_service(context);
  if (!context.args.operands.empty()) {
    inputs_at(context, context.args.operands);  // A mistyped path is a bad call, not a source that is down.
    feeds_.push_back({.health = {.name = std::string(files_source)}});
  } else if (sources.empty()) {
    sources = default_sources(context);
  }
  for (const Source& source : sources) feeds_.push_back({source, {.name = source.label()}});
  if (feeds_.empty())
    fail(
        "nothing to read; configure 'sources', add --source kubernetes or --source slurm, or name files (- is a pipe)");
}

void Poller::refresh(Feed& feed) const {
  const std::vector<std::string> paths = feed.source ? std::vector<std::string>() : context_.args.operands;
  const std::vector<Source> sources = feed.source ? std::vector{*feed.source} : std::vector<Source>();
  const auto is_pipe = [](const std::string& path) { return path == "-" || path.ends_with("=-"); };
  if (feed.health.answered && std::ranges::any_of(paths, is_pipe)) return;
  const std::vector<Topic> topics{Topic::nodes, Topic::holdings, Topic::quotas, Topic::owners};
  Context own = context_;
  try {
    std::vector<Cluster> clusters = read_all(own, paths, sources, {.topics = topics});
    // It may be only the quotas that are forbidden, and the counts do without them.
    const Notes first = own.notes;
    const bool partial = feed.source && first.is_incomplete();
    if (partial) {
      own.notes = {};
      clusters = read_all(own, paths, sources, {.topics = {Topic::nodes, Topic::holdings}});
    }
    require_whole(clusters, own.notes);
    if (partial)
      own.notes.warn({"findings-may-be-missing", feed.health.name}, "some findings may be missing: {}",
                     first.why_incomplete());
    apply_site_tables(own.config, clusters, topics, {own.now, own.now + 1}, own.notes);
    feed.health = {.name = feed.health.name, .answered = own.now, .partial = partial || own.notes.is_incomplete()};
    for (const Cluster& cluster : clusters) {
      feed.health.clusters.push_back(cluster.name);
      for (const Topic topic : {Topic::nodes, Topic::holdings}) own.notes.add(cluster.topics.notes(topic));
    }
    feed.clusters = std::move(clusters);
    feed.notes = std::move(own.notes);
  } catch (const Error& error) {
    std::string_view fault = error.what();
    strip_prefix(fault, "source " + feed.health.name + ": ");
    feed.health.fault = fault;
    feed.notes = {};
    feed.notes.incomplete({"source-failed", feed.health.name}, "{}{}",
                          feed.source ? "source " + feed.health.name + ": " : "", fault);
  }
}

std::shared_ptr<const Overview> Poller::poll() {
  context_.now = context_.clock();
  parallel_for(feeds_.size(), static_cast<unsigned>(feeds_.size()), [&](std::size_t index) { refresh(feeds_[index]); });
  std::vector<Cluster> clusters;
  std::vector<SourceHealth> health;
  Notes notes;
  for (const Feed& feed : feeds_) {
    for (const Cluster& cluster : feed.clusters) {
      if (std::ranges::count(clusters, cluster.name, &Cluster::name) > 0)
        fail("two inputs give the cluster {}; keep one, or name each as CLUSTER=PATH", quote(cluster.name.str()));
      clusters.push_back(cluster);
    }
    health.push_back(feed.health);
    notes.add(feed.notes);
  }
  refuse_twins(clusters);
  return std::make_shared<const Overview>(std::move(clusters), std::move(health), context_.terms(),
                                          check_options(context_), context_.filter, std::move(notes), depth_);
}

std::shared_ptr<const Overview> Poller::poll_once(Context& context) {
  std::shared_ptr<const Overview> overview = poll();
  if (std::ranges::none_of(overview->sources, &SourceHealth::is_up)) fail("{}", overview->notes.why_incomplete());
  context.notes.add(overview->notes);
  context.filter = {};  // The overview has told of the values that matched nothing.
  return overview;
}

Option interval_option(std::string_view help) { return {"interval", "DURATION", help}; }

Seconds interval_of(const Context& context, Seconds usual) {
  return context.args.get("interval", parse_short_duration).value_or(usual);
}

std::vector<OptionGroup> with_polling_options(std::vector<OptionGroup> own, OptionGroup input) {
  own.front() = adding(adding(own.front(), leftover_options()), message_options());
  own.insert(own.end(), {filter_options(), hiding({"step"}, std::move(input))});
  return own;
}

}  // namespace gpuacct::cmd
