#include <algorithm>
#include <map>
#include <set>

#include "machine_ends.h"
#include "steps.h"

namespace gpuacct::history {
namespace {

/// The end of the time covered by the listings that reported this state.
Instant covered_until(const State& state) {
  if (state.record.when) return state.record.when->end;
  Instant until = distant_past;
  for (const Observation* by : state.report->by) {
    if (!by->covers.empty()) until = std::max(until, by->covers.extent().end);
  }
  return until;
}

/// When the state was last seen. An undated listing is assumed to be from the end of the time that it covers.
Instant last_seen(const State& state) {
  const Observation& last = state.report->last();
  return !state.record.when && last.is_dated() ? last.observed : covered_until(state);
}

/// The size or the host of a machine over time. Resizes and moves divide its life into stages. In each stage the value
/// comes from a listing that was made in that stage. If listings of one stage differ, each value applies until it was
/// last seen.
template <typename Value>
class Property {
 public:
  /// `changes` are in order of time. Moves are ignored unless `counts_moves` is set.
  Property(const std::vector<MachineChange>& changes, bool counts_moves) {
    std::size_t before_last = 0;
    for (const MachineChange& change : changes) {
      using Kind = MachineChange::Kind;
      const std::size_t present = starts_.back().second;
      // A move that waits to be confirmed can be reverted too.
      const std::size_t next = change.kind == Kind::revert                   ? before_last
                               : change.kind == Kind::resize || counts_moves ? starts_.size()
                                                                             : present;
      before_last = change.kind == Kind::revert ? next : present;
      if (next != present) starts_.emplace_back(change.at, next);
    }
    seen_.resize(starts_.size());
  }

  /// Call it with the oldest state first, so that of two states for the same time the later one counts.
  void add(const State& state, Value value) {
    const Instant until = last_seen(state);
    if (state.record.when || state.record.last_event) {
      const Instant at = state.record.when ? state.record.when->start : state.record.last_event.value_or(Instant());
      seen_[stage_at(at)->second].insert_or_assign(until, value);
      return;
    }
    // If the listing has no events, only its date shows which stage it belongs to.
    for (const Observation* by : {&state.report->first(), &state.report->last()}) {
      if (stage_at(by->earliest) == stage_at(by->observed))
        seen_[stage_at(by->observed)->second].insert_or_assign(std::min(until, by->observed), value);
    }
  }

  void add_cuts(std::vector<Instant>& cuts) const {
    for (const auto& [start, stage] : starts_) cuts.push_back(start);
    for (const auto& stage : seen_) {
      for (const auto& [until, value] : stage) cuts.push_back(until);
    }
  }

  /// The value at this instant; nothing if no listing was made in that stage.
  [[nodiscard]] std::optional<Value> at(Instant instant) const {
    const std::map<Instant, Value>& seen = seen_[stage_at(instant)->second];
    if (seen.empty()) return std::nullopt;
    const auto next = seen.upper_bound(instant);
    return (next == seen.end() ? std::prev(next) : next)->second;
  }

  /// The first known value of a later stage.
  [[nodiscard]] std::optional<Value> after(Instant instant) const {
    for (auto stage = stage_at(instant) + 1; stage != starts_.end(); ++stage) {
      if (const auto value = at(stage->first)) return value;
    }
    return std::nullopt;
  }

  /// The number of the stage at this instant. A revert goes back to an earlier stage's number.
  [[nodiscard]] std::size_t stage_of(Instant instant) const { return stage_at(instant)->second; }

 private:
  using Starts = std::vector<std::pair<Instant, std::size_t>>;

  [[nodiscard]] Starts::const_iterator stage_at(Instant instant) const {
    return std::ranges::upper_bound(starts_.begin() + 1, starts_.end(), instant, {}, &Starts::value_type::first) - 1;
  }

  Starts starts_{{distant_past, 0}};
  std::vector<std::map<Instant, Value>> seen_;  ///< For each stage, its values by when they were last seen.
};

class Machine {
 public:
  /// `listed_if_with_gpus` is the time for which the listings have all the machines with GPUs and no others.
  Machine(const Listings& listings, const IntervalSet& listed_if_with_gpus)
      : listings_(listings),
        latest_(listings.latest()),
        changes_(latest_changes()),
        size_(changes_, false),
        size_with_gpus_(changes_, false),
        host_(changes_, true),
        hostless_(changes_, true) {
    std::vector<State> states = listings.states;
    std::ranges::stable_sort(
        states, {}, [](const State& state) { return std::pair(state.report->last().order(), last_seen(state)); });
    for (const State& state : states) {
      if (state.record.request != nullptr) add_size(state);
      if (state.record.when) described_.add(*state.record.when);
      state.record.node.empty() ? hostless_.add(state, true) : host_.add(state, state.record.node);
      // A renamed machine keeps its old name for the time that was already collected.
      if (names_.empty() || names_.rbegin()->first < last_seen(state)) names_[last_seen(state)] = state.record.name;
      lasts_until_ = std::max(lasts_until_, covered_until(state));
    }
    size_.add_cuts(cuts_);
    host_.add_cuts(cuts_);
    for (const auto& [until, name] : names_) cuts_.push_back(until);
    for (const IntervalSet* time : {&described_, &listed_again_with_gpus_}) {
      for (const Interval when : time->intervals()) cuts_.insert(cuts_.end(), {when.start, when.end});
    }
    find_stages_without_gpus(listed_if_with_gpus.without(described_));
  }

  /// Adds its usage from `start` on.
  void add_usage(Instant start, const Rules& rules, MachineEnds& ends, Past& past, std::vector<Usage>& records) const {
    for (const auto& [run, report] : listings_.runs) {
      if (!came_with(*latest_.report, *report)) continue;
      const bool lasts = run.usage.when.end == distant_future;
      const Interval when = run.usage.when.clip({start, lasts ? lasts_until_ : distant_future});
      if (when.empty()) continue;
      const bool is_unknown = run.facts.state.str() == RunFacts::needs_end;
      for (const Interval part : is_unknown ? std::vector<Interval>() : cut_at(when, cuts_))
        add_part(run.usage, part, rules, past, records);
      const bool has_gpus = !run.usage.request->claims.empty();
      const bool lacks_end = run.facts.ending == Ending::open && is_missed(when.end, past, rules);
      if (has_gpus && lacks_end) past.questions.push_back({OpenQuestion::Kind::end, run.usage.workload.str(), when});
      if (!has_gpus && (lacks_end || is_unknown || run.facts.state.str() == RunFacts::needs_events))
        past.guesses.emplace_back(Guess{Guess::Kind::times, run.usage}).usage.when = when;
    }
    for (const Usage& kept : ends.time_kept(listings_)) {
      const Interval when = kept.when.clip({.start = start});
      if (when.empty()) continue;
      for (const Interval part : cut_at(when, cuts_)) add_part(kept, part, rules, past, records);
    }
    ends.look_for_omissions(listings_, lasts_until_);
  }

 private:
  [[nodiscard]] std::vector<MachineChange> latest_changes() const {
    std::vector<MachineChange> changes;
    for (const auto& [change, report] : listings_.changes) {
      if (came_with(*latest_.report, *report)) changes.push_back(change);
    }
    std::ranges::sort(changes, {}, [](const MachineChange& change) { return std::pair(change.at, change.kind); });
    return changes;
  }

  /// Call it with the oldest state first.
  void add_size(const State& state) {
    const Request* const size = state.record.request;
    size_.add(state, size);
    if (!state.record.node.empty()) hosts_by_size_[size].push_back(state.record.node);
    was_without_gpus_ = was_without_gpus_ || size->claims.empty();
    if (size->claims.empty() || !was_without_gpus_) return;
    size_with_gpus_.add(state, size);
    for (const Observation* by : state.report->by) listed_again_with_gpus_.add(by->covers);
  }

  void find_stages_without_gpus(const IntervalSet& unlisted) {
    for (const auto& [run, report] : listings_.runs) {
      if (unlisted.empty() || !came_with(*latest_.report, *report)) continue;
      for (const Interval part : cut_at(run.usage.when, cuts_)) {
        if (unlisted.overlap(part) > 0) stages_without_gpus_.insert(size_.stage_of(part.start));
      }
    }
  }

  /// Only a resize gives a machine GPUs. So if a later listing of the same stage shows GPUs, the earlier listing missed
  /// them.
  [[nodiscard]] std::optional<const Request*> size_at(Instant instant) const {
    const auto size = size_.at(instant);
    if (!size || !(*size)->claims.empty() || !listed_again_with_gpus_.contains(instant)) return size;
    return size_with_gpus_.at(instant).value_or(*size);
  }

  /// The host to assume where no listing saw one. It is the next known host, unless the machine had this size only on
  /// other hosts, since another size may need other cards. Empty if a listing of that stage showed it on no host.
  [[nodiscard]] Symbol stand_in_host(const Usage& usage) const {
    if (hostless_.at(usage.when.start)) return {};
    const Symbol next = host_.after(usage.when.start).value_or(usage.nodes);
    const auto hosts = hosts_by_size_.find(usage.request);
    return hosts == hosts_by_size_.end() || std::ranges::count(hosts->second, next) > 0 ? next : hosts->second.front();
  }

  void add_part(Usage usage, Interval when, const Rules& rules, Past& past, std::vector<Usage>& records) const {
    usage.when = when;
    usage.set_batch(latest_.report->last().batch);
    const auto name = names_.upper_bound(when.start);
    usage.workload = (name == names_.end() ? std::prev(name) : name)->second.str();

    const auto size = size_at(when.start);
    if (!size && !described_.contains(when.start) && stages_without_gpus_.contains(size_.stage_of(when.start))) return;
    // If the size is unknown, assume the next known size, so that a later resize does not change this record.
    usage.request = size ? *size : size_.after(when.start).value_or(usage.request);
    const bool has_gpus = !usage.request->claims.empty();
    if (!size && (has_gpus || when.length() >= rules.gap_tolerance))
      past.questions.push_back({OpenQuestion::Kind::size, usage.workload.str(), when});

    const auto host = host_.at(when.start);
    usage.nodes = host ? *host : stand_in_host(usage);
    if (!host && has_gpus) past.guesses.push_back({Guess::Kind::host, usage});
    records.push_back(usage);
  }

  const Listings& listings_;
  const State& latest_;
  std::vector<MachineChange> changes_;
  Property<const Request*> size_;
  /// The size by the listings that came after a listing without GPUs.
  Property<const Request*> size_with_gpus_;
  bool was_without_gpus_ = false;
  IntervalSet listed_again_with_gpus_;
  IntervalSet described_;  ///< The time covered by states that have an interval of their own.
  std::set<std::size_t> stages_without_gpus_;
  Property<Symbol> host_;
  Property<bool> hostless_;
  std::map<const Request*, std::vector<Symbol>> hosts_by_size_;
  std::map<Instant, Symbol> names_;  ///< The machine's names, by when each was last seen.
  std::vector<Instant> cuts_;
  Instant lasts_until_ = distant_past;
};

}  // namespace

void add_machines(Reports reports, const Observations& observations, const Rules& rules, Past& past) {
  IntervalSet listed_if_with_gpus;
  for (const Observation* by : observations.all) {
    if (by->kind == Observation::Kind::machines && by->doubt.empty() && !by->parts.all())
      listed_if_with_gpus.add(by->covers);
  }
  std::map<Symbol, Listings> machines;
  for (const Report& report : reports) {
    const Records& records = report.records;
    for (const MachineState& state : records.machines) machines[state.uid].states.push_back({state, &report});
    for (const MachineChange& change : records.changes) machines[change.uid].changes.push_back({change, &report});
    for (std::size_t index = 0; index < records.runs.size(); ++index)
      machines[records.runs.usage[index].uid].runs.push_back({records.runs[index], &report});
  }
  const IntervalSet covered = past.coverage.all();
  if (machines.empty() || covered.empty()) return;
  std::vector<Usage> usage;
  MachineEnds ends(observations, rules);
  for (const auto& [uid, listings] : machines) {
    if (!listings.states.empty())
      Machine(listings, listed_if_with_gpus).add_usage(covered.extent().start, rules, ends, past, usage);
  }
  ends.report(past);
  unite(usage);
  past.usage.insert(past.usage.end(), usage.begin(), usage.end());
}

}  // namespace gpuacct::history
