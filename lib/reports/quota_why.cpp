#include "gpuacct/reports/quota_why.h"

#include <algorithm>
#include <set>

#include "columns.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/unicode.h"
#include "gpuacct/output/render.h"

namespace gpuacct {
namespace {

using namespace columns;
using Story = QuotaStory;

std::string state_of(const Story::Bench& bench) {
  if (bench.workbench->state == Workbench::State::wanted) return bench.blocks.empty() ? "starting" : "blocked";
  return bench.workbench->state == Workbench::State::running ? "running" : "stopped";
}

std::string note_on(const Story::Bench& bench) {
  if (bench.workbench->state != Workbench::State::stopped) return {};
  std::vector<std::string> metrics;
  for (const Block& block : bench.blocks) metrics.push_back(block.quota->metric.str());
  return metrics.empty() ? "holds nothing" : "holds nothing; would be blocked by " + join(metrics, ", ");
}

std::string why_uncounted(const Holding& holding) {
  return holding.state == Holding::State::terminating ? "it is past its deadline to terminate"
                                                      : "no limit is on what it holds";
}

std::string explain_gap(const Fraction& gap) {
  return gap > 0 ? "by a reservation or claim, or by work that is not in the input"
                 : "the limit's count is behind, or the inputs are of different moments";
}

class Page {
 public:
  template <typename... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    text += printable(fmt::format(format, std::forward<Args>(args)...)) + "\n";
  }

  /// Indented. A column with nothing in it is left out.
  void table(const std::vector<std::string_view>& headings, std::vector<std::vector<Cell>> rows) {
    if (rows.empty()) return;
    Table all{.rows = std::move(rows)};
    for (const std::string_view heading : headings) all.columns.push_back({.name = heading, .shown = Shown::optional});
    const std::string rendered = render(all, {});
    for (const std::string_view row : split(rendered, '\n')) {
      if (!row.empty()) text += fmt::format("    {}\n", row);
    }
  }

  std::string text;
};

std::string headline(const Quota& quota) {
  const std::string reach = quota.reach.words.empty() ? "" : " (" + quota.reach.words + ")";
  const std::string used = quota.used ? quota.used->decimal(3) : "?";
  std::string figures = fmt::format("{} used, no limit", used);
  if (quota.limit && quota.measure.is_per_job()) {
    figures = "at most " + quota.limit->decimal(3);
  } else if (quota.limit) {
    figures = fmt::format("{} of {} used", used, quota.limit->decimal(3));
    if (const auto free = quota.free())
      figures += fmt::format(", {} free", free->is_zero() ? "none" : free->decimal(3));
  }
  if (const auto borrowed = quota.borrowed(); borrowed && (quota.queue->guaranteed != quota.limit || *borrowed > 0))
    figures += fmt::format("; {} guaranteed, {} borrowed", quota.queue->guaranteed->decimal(3), borrowed->decimal(3));
  if (quota.queue && !quota.queue->taken_by_others.is_zero())
    figures += fmt::format("; other queues use {}", quota.queue->taken_by_others.decimal(3));
  return fmt::format("Limit {} in {}{}: {}", quota.metric.str(), quota.scope.str(), reach, figures);
}

void tell_limit(const Story& story, const Story::Limit& limit, Page& page) {
  page.line("");
  page.line("{}", headline(*limit.quota));
  std::vector<std::vector<Cell>> rows;
  const bool shared =
      std::ranges::any_of(limit.fillers, [&](const auto& f) { return f.holding->project != story.project; });
  for (const Story::Filler& filler : limit.fillers) {
    const Holding& holding = *filler.holding;
    rows.push_back({filler.amount.decimal(2), shared ? holding.project : Symbol(), holding.owner.kind,
                    owner_name(holding), holding.user, to_string(holding.state), filler.where});
  }
  page.table({"counts", "project", "kind", "workload", "user", "state", "holds"}, std::move(rows));
  if (!limit.queued.is_zero())
    page.line("    Of what is used, {} is waiting for a node and holds no GPU.", limit.queued.decimal(2));
  const Fraction gap = limit.unexplained.value_or(0);
  if (gap > 0) page.line("    Another {} is used {}.", gap.decimal(2), explain_gap(gap));
  if (gap < 0) page.line("    These come to {} more than is used: {}.", (-gap).decimal(2), explain_gap(gap));
}

void tell_holders(const Story& story, Page& page) {
  if (!story.cluster->topics.has(Topic::holdings)) return;
  std::optional<Fraction> cards = Fraction();
  Fraction units;
  std::vector<std::vector<Cell>> rows;
  for (const Holder& row : story.holders) {
    add_known(cards, row.gpus);
    units += row.units;
    rows.push_back({describe_gpus(row.gpu.product, row.gpus), row.owner().kind, owner_name(row.first()), row.nodes});
  }
  page.line("");
  page.line(
      "The project holds {}{}.", describe_gpus({}, cards),
      cards == units ? "" : fmt::format(", in {} units; a limit counts a slice or a replica as 1", units.decimal(2)));
  if (story.limits.empty()) page.table({"holds", "kind", "workload", "node"}, std::move(rows));
  for (const Holding* holding : story.uncounted)
    page.line("    No limit counts {}: {}.", describe_owner(*holding), why_uncounted(*holding));
}

/// `1 + 1 + 2 = 4 of 4`, and who else is in the way.
void tell_sum(const Story& story, const Story::Limit& limit, Page& page) {
  std::vector<Fraction> needs;
  for (const Story::Bench& bench : story.benches) {
    if (const Fraction need = limit.quota->drawn(bench.workbench->needs); !need.is_zero()) needs.push_back(need);
  }
  if (needs.empty() || !limit.quota->limit) return;
  std::ranges::sort(needs);
  std::vector<std::string> terms;
  Fraction total;
  for (const Fraction& need : needs) {
    terms.push_back(need.decimal(2));
    total += need;
  }
  std::vector<std::string> others;
  for (const Story::Filler& filler : limit.fillers) {
    if (is_workbench(filler.holding->owner) && filler.holding->project == story.project) continue;
    others.push_back(fmt::format("{} takes {}", describe_owner(*filler.holding), filler.amount.decimal(2)));
  }
  page.line("The workbenches need {}{} of {} {}{}.", terms.size() > 1 ? join(terms, " + ") + " = " : "",
            total.decimal(2), limit.quota->limit->decimal(2), limit.quota->metric.str(),
            others.empty() ? "" : ", and " + abridged(others));
}

void tell_benches(const Story& story, Page& page) {
  if (story.benches.empty()) return;
  page.line("");
  for (const Story::Limit& limit : story.limits) tell_sum(story, limit, page);
  std::vector<std::vector<Cell>> rows;
  for (const Story::Bench& bench : story.benches)
    rows.push_back({bench.workbench->name, state_of(bench), bench.units.decimal(2), note_on(bench)});
  page.table({"workbench", "state", "asks", "note"}, std::move(rows));
}

void tell_blocks(const std::string& name, const std::vector<Block>& blocks, Page& page) {
  page.line("Blocked: {}, by {}", name, counted(blocks.size(), "limit"));
  std::vector<std::vector<Cell>> rows;
  for (const auto& [quota, need] : blocks) {
    const auto amount = [&, quota = quota](const std::optional<Fraction>& value) {
      return value ? describe_amount(*quota, *value) : "";
    };
    rows.push_back(
        {quota->metric, amount(need), amount(quota->free()), amount(quota->used), amount(quota->limit), quota->scope});
  }
  page.table({"metric", "needs", "free", "used", "limit", "in"}, std::move(rows));
}

std::string raise_for(const Block& block) {
  const Raise& raise = block.quota->raise;
  if (!block.quota->measure.in_bytes()) return raise.to(block.enough().ceil());
  return Raise{raise.before, "Gi" + raise.after}.to((block.enough() / gibibyte).ceil());
}

/// True for an unused limit that is left out. A cloud has dozens on cards that a project never uses, and a QOS has one
/// for each user.
bool is_left_out(const Story::Limit& limit) {
  const Quota& quota = *limit.quota;
  return (!quota.reach.region.empty() || quota.reach.avoidable) && quota.used.value_or(0).is_zero() &&
         limit.fillers.empty();
}

void tell_waiter(const Story::Waiter& waiter, Page& page) {
  const Holding& holding = *waiter.holding;
  page.line("");
  if (waiter.blocks.empty()) {
    page.line("Waiting: {}, which no limit in the input blocks", describe_owner(holding));
    if (!holding.reason.empty()) page.line("    The platform says: {}", holding.reason);
    return;
  }
  tell_blocks(describe_owner(holding), waiter.blocks, page);
  if (waiter.way_out != nullptr) {
    const Holding& way = *waiter.way_out;
    page.line("    Stopping {} would make room{}", describe_owner(way), way.owner.stop.command.empty() ? "." : ":");
    if (!way.owner.stop.command.empty()) page.line("        {}", way.owner.stop.command);
  }
  if (std::ranges::any_of(waiter.blocks, [](const Block& block) {
        return block.quota->raise.before.empty() || block.quota->is_closed();
      }))
    return;
  page.line("    {} raise the {}:", waiter.way_out == nullptr ? "To make room," : "Or",
            waiter.blocks.size() == 1 ? "limit" : "limits");
  for (const Block& block : waiter.blocks) page.line("        {}", raise_for(block));
}

struct StoryRow {
  const Story* story = nullptr;
  const char* role = "";
  const Quota* quota = nullptr;
  Symbol project;
  Symbol kind;
  std::string workload;
  std::string state;
  std::optional<Fraction> amount;
  std::string note;
};

StoryRow row_for(const Story& story, const char* role, const Quota* quota, const Holding& holding,
                 std::optional<Fraction> amount, std::string note) {
  return {
      &story, role,           quota, holding.project, holding.owner.kind, owner_name(holding), to_string(holding.state),
      amount, std::move(note)};
}

void add_rows(const Story& story, std::vector<StoryRow>& rows) {
  for (const Story::Limit& limit : story.limits) {
    rows.push_back({.story = &story, .role = "limit", .quota = limit.quota, .note = limit.quota->reach.words});
    for (const Story::Filler& filler : limit.fillers)
      rows.push_back(row_for(story, "fills", limit.quota, *filler.holding, filler.amount, filler.where));
    if (const Fraction gap = limit.unexplained.value_or(0); !gap.is_zero())
      rows.push_back({.story = &story, .role = "gap", .quota = limit.quota, .amount = gap, .note = explain_gap(gap)});
  }
  const std::set<const Holding*> uncounted(story.uncounted.begin(), story.uncounted.end());
  for (const Holder& row : story.holders) {
    if (uncounted.contains(&row.first()) || story.limits.empty())
      rows.push_back(row_for(story, "uncounted", nullptr, row.first(), row.units, why_uncounted(row.first())));
  }
  for (const Story::Bench& bench : story.benches) {
    StoryRow row{&story,          "workbench", nullptr,       {}, workbench_kind(), bench.workbench->name,
                 state_of(bench), bench.units, note_on(bench)};
    rows.push_back(row);
    for (const Block& block : bench.blocks) {
      row.role = bench.workbench->state == Workbench::State::stopped ? "would-block" : "blocks";
      row.quota = block.quota;
      row.amount = block.need;
      row.note = bench.workbench->refusal;
      rows.push_back(row);
    }
  }
  for (const auto& [holding, blocks, way_out] : story.waiters) {
    if (is_workbench(holding->owner) && !blocks.empty()) continue;
    if (blocks.empty()) rows.push_back(row_for(story, "waiting", nullptr, *holding, {}, holding->reason));
    for (const Block& block : blocks)
      rows.push_back(row_for(story, "blocks", block.quota, *holding, block.need, holding->reason));
  }
}

}  // namespace

std::string tell_stories(const std::vector<QuotaStory>& stories) {
  Page page;
  for (const Story& story : stories) {
    if (!page.text.empty()) page.line("");
    page.line("Project {} on {}", story.project.str(), story.cluster->name.str());
    for (const Story::Limit& limit : story.limits) {
      if (!is_left_out(limit)) tell_limit(story, limit, page);
    }
    if (story.limits.empty() && story.cluster->topics.has(Topic::quotas)) page.line("It has no limit on GPUs.");
    if (const auto aside = static_cast<std::size_t>(std::ranges::count_if(story.limits, is_left_out)); aside > 0) {
      page.line("");
      page.line("Left out: {} that nothing is known to use; see 'gpuacct quota list'.", counted(aside, "limit"));
    }
    tell_holders(story, page);
    tell_benches(story, page);
    for (const Story::Waiter& waiter : story.waiters) tell_waiter(waiter, page);
    // One that asks for no GPU is not among the waiters.
    for (const Story::Bench& bench : story.benches) {
      if (state_of(bench) != "blocked" || !bench.units.is_zero()) continue;
      page.line("");
      tell_blocks("workbench " + bench.workbench->name, bench.blocks, page);
    }
  }
  return page.text;
}

Table stories_table(const std::vector<QuotaStory>& stories) {
  std::vector<StoryRow> rows;
  for (const Story& story : stories) add_rows(story, rows);
  return tabulate<StoryRow>(
      {{cluster, [](const StoryRow& r) -> Cell { return r.story->cluster->name; }},
       {platform, [](const StoryRow& r) -> Cell { return to_string(r.story->cluster->platform); }},
       {shown(project, Shown::optional),
        [](const StoryRow& r) -> Cell { return r.project.empty() ? r.story->project : r.project; }},
       {{"role", Kind::text, "limit, fills, gap, uncounted, workbench, blocks, would-block or waiting"},
        [](const StoryRow& r) -> Cell { return r.role; }},
       {shown(limit_scope, Shown::optional),
        [](const StoryRow& r) { return r.quota != nullptr ? Cell(r.quota->scope) : Cell(); }},
       {limit_metric, [](const StoryRow& r) { return r.quota != nullptr ? Cell(r.quota->metric) : Cell(); }},
       {owner_kind, [](const StoryRow& r) -> Cell { return r.kind; }},
       {owner_workload, [](const StoryRow& r) -> Cell { return r.workload; }},
       {{"state", Kind::text, "A workbench is running, stopped, starting or blocked"},
        [](const StoryRow& r) -> Cell { return r.state; }},
       {{"amount", Kind::number, "What it counts for or needs, in the limit's units; memory is in bytes"},
        [](const StoryRow& r) -> Cell { return r.amount; }},
       {{"limit", Kind::number, "Null if there is none"},
        [](const StoryRow& r) { return r.quota != nullptr ? Cell(r.quota->limit) : Cell(); }},
       {{"used", Kind::number, "How much of the limit all workloads use"},
        [](const StoryRow& r) { return r.quota != nullptr ? Cell(r.quota->used) : Cell(); }},
       {{"free", Kind::number, "The limit less what is used"},
        [](const StoryRow& r) { return r.quota != nullptr ? Cell(r.quota->free()) : Cell(); }},
       {{"note", Kind::text, "What it holds, or why", Shown::optional},
        [](const StoryRow& r) -> Cell { return r.note; }},
       {limit_borrowed, [](const StoryRow& r) { return r.quota != nullptr ? Cell(r.quota->borrowed()) : Cell(); }}},
      rows);
}

}  // namespace gpuacct
