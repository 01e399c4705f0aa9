#include "gpuacct/quotas/quota_why.h"

#include <algorithm>
#include <map>
#include <set>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

using Story = QuotaStory;

std::set<Symbol> projects_of(const Cluster& cluster) {
  std::set<Symbol> names;
  for (const Holding& holding : cluster.snapshot.holdings) names.insert(holding.project);
  for (const Holding& holding : cluster.snapshot.waiting) names.insert(holding.project);
  for (const Workbench& bench : cluster.snapshot.workbenches) names.insert(bench.project);
  for (const Quota& quota : cluster.snapshot.quotas) {
    names.insert(quota.project);
    names.insert(quota.members.begin(), quota.members.end());
  }
  names.erase(Symbol());
  return names;
}

class QuotaExplainer {
 public:
  QuotaExplainer(const Cluster& cluster, Symbol project, const Terms& terms, Instant now)
      : cluster_(cluster), project_(project), owners_(cluster), limits_(cluster) {
    Filter everything;
    Notes unused;
    holders_ = list_holders({&cluster, 1}, terms, now, everything, unused);
    for (const Holder& row : holders_) {
      std::vector<std::string>& places = places_[OwnerKey(row.first())];
      places.push_back(describe_gpus(row.gpu.product, row.gpus) + (row.nodes.empty() ? "" : " on " + row.nodes.str()));
    }
    for (const auto& [key, owned] : owners_.by_owner()) {
      if (key.project == project && !owned.is_kept) stoppable_.push_back(&owned);
    }
    // Suggest first what is least likely to be in use: other workloads before workbenches, and then the oldest.
    std::ranges::stable_sort(stoppable_, {}, [](const OwnerHoldings* owned) {
      return std::pair(is_workbench(owned->parts.front()->owner), owned->parts.front()->since);
    });
    for (const auto* holdings : {&cluster.snapshot.holdings, &cluster.snapshot.waiting}) {
      for (const Holding& holding : *holdings) {
        for (const Quota* quota : limits_.drawn_on(holding.project, holding.draws))
          drawers_[quota].emplace_back(&holding, holdings == &cluster.snapshot.waiting);
      }
    }
  }

  Story explain() {
    Story story{.cluster = &cluster_, .project = project_};
    std::ranges::copy_if(holders_, std::back_inserter(story.holders),
                         [&](const Holder& row) { return row.first().project == project_; });
    for (const Quota& quota : cluster_.snapshot.quotas) {
      if (quota.unit && quota.covers(project_)) story.limits.push_back(fill(quota));
    }
    // The project's own limits come before those that it shares.
    std::ranges::stable_partition(story.limits,
                                  [&](const Story::Limit& limit) { return limit.quota->project == project_; });
    find_uncounted(story);
    for (const Workbench& bench : cluster_.snapshot.workbenches) {
      if (bench.project != project_) continue;
      story.benches.push_back({.workbench = &bench, .units = units_of(bench.claims)});
      if (bench.state != Workbench::State::running)
        story.benches.back().blocks = limits_.blocks_of(project_, bench.needs);
    }
    for (const Holding& holding : cluster_.snapshot.waiting) {
      if (holding.project != project_) continue;
      std::vector<Block> blocks = limits_.blocks_of(project_, holding.needs);
      story.waiters.push_back({&holding, blocks, way_out(holding, blocks)});
    }
    return story;
  }

 private:
  Story::Limit fill(const Quota& quota) {
    Story::Limit limit{.quota = &quota};
    if (quota.measure.is_per_job() || quota.measure.in_minutes()) return limit;
    std::map<OwnerKey, Story::Filler> fillers;
    Fraction total;
    for (const auto& [holding, waits] : drawers_[&quota]) {
      const Fraction amount = quota.drawn(holding->draws);
      const auto [entry, is_new] = fillers.try_emplace(OwnerKey(*holding));
      Story::Filler& filler = entry->second;
      if (is_new) filler = {.holding = holding, .where = abridged(places_[entry->first])};
      const Fraction queued = waits ? amount : 0;
      filler.amount += amount;
      filler.queued += queued;
      limit.queued += queued;
      total += amount;
    }
    for (auto& [key, filler] : fillers) limit.fillers.push_back(std::move(filler));
    std::ranges::stable_sort(limit.fillers, std::greater(), &Story::Filler::amount);
    if (quota.used && cluster_.topics.has(Topic::holdings)) limit.unexplained = *quota.used - total;
    return limit;
  }

  void find_uncounted(Story& story) const {
    if (story.limits.empty()) return;
    for (const Holding& holding : cluster_.snapshot.holdings) {
      const auto is_on_gpus = [](const Quota* quota) { return quota->unit.has_value(); };
      if (holding.project == project_ && std::ranges::none_of(limits_.drawn_on(project_, holding.draws), is_on_gpus))
        story.uncounted.push_back(&holding);
    }
  }

  /// A workload whose stopping would clear the blocks. Many waiters have the same blocks, so the answers are cached;
  /// two are enough, since only one can be the waiter itself.
  const Holding* way_out(const Holding& waiter, const std::vector<Block>& blocks) {
    if (blocks.empty()) return nullptr;
    const auto [entry, is_new] = ways_out_.try_emplace(blocks);
    std::vector<const Holding*>& ways = entry->second;
    for (auto owned = stoppable_.begin(); is_new && ways.size() < 2 && owned != stoppable_.end(); ++owned) {
      const auto clears = [&](const Block& block) {
        Fraction freed;
        for (const Holding* part : (*owned)->parts) freed += block.quota->drawn(part->draws);
        return block.quota->measure.span == Measure::Span::at_once && !block.quota->is_closed() &&
               block.enough() - freed <= block.quota->limit;
      };
      if (std::ranges::all_of(blocks, clears)) ways.push_back((*owned)->parts.front());
    }
    const auto other =
        std::ranges::find_if(ways, [&](const Holding* way) { return OwnerKey(*way) != OwnerKey(waiter); });
    return other != ways.end() ? *other : nullptr;
  }

  const Cluster& cluster_;
  Symbol project_;
  OwnerIndex owners_;
  LimitIndex limits_;
  std::vector<const OwnerHoldings*> stoppable_;
  /// The workloads that count against each limit, each with whether it is still waiting.
  std::map<const Quota*, std::vector<std::pair<const Holding*, bool>>> drawers_;
  std::map<std::vector<Block>, std::vector<const Holding*>> ways_out_;
  std::vector<Holder> holders_;
  std::map<OwnerKey, std::vector<std::string>> places_;
};

void note_missing(const Cluster& cluster, Notes& notes) {
  for (const auto& [topic, lack] : {std::pair{Topic::quotas, "the limits are unknown"},
                                    {Topic::holdings, "who fills the limits is unknown"},
                                    {Topic::owners, "stopped and blocked workbenches cannot be seen"}}) {
    if (cluster.topics.has(topic) || cluster.topics.command(topic).empty()) continue;
    notes.note({missing_code(topic), cluster.name}, "{}: {}; add '{}'", cluster.name.str(), lack,
               cluster.topics.command(topic));
  }
}

}  // namespace

std::vector<QuotaStory> explain_quota(std::span<const Cluster> clusters, Symbol project, const Terms& terms,
                                      Instant now, Notes& notes) {
  std::vector<QuotaStory> stories;
  std::vector<std::string> known;
  for (const Cluster& cluster : clusters) {
    const std::set<Symbol> names = projects_of(cluster);
    for (const Symbol name : names) known.push_back(name.str());
    if (!names.contains(project)) continue;
    stories.push_back(QuotaExplainer(cluster, project, terms, now).explain());
    note_missing(cluster, notes);
  }
  if (!stories.empty()) return stories;
  const auto near = nearest(project.str(), known);
  fail("the input has no quota, workbench or GPU work of the project {}{}", quote(project.str()),
       near            ? fmt::format("; did you mean '{}'?", *near)
       : known.empty() ? ""
                       : "; it has " + abridged(known));
}

}  // namespace gpuacct
