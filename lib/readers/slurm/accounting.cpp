#include "accounting.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <span>
#include <tuple>
#include <unordered_map>

#include "gpuacct/base/error.h"
#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"

namespace gpuacct::slurm {
namespace {

template <typename Item>
void append(std::vector<Item>& all, std::vector<Item>& more) {
  all.insert(all.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
  more = std::vector<Item>();
}

struct IdHash {
  std::size_t operator()(const CompactText& id) const { return id.hash(); }
};

/// The records whose job may have others. Jobs are numbered in a row, so a bit for each number is quick to find.
std::vector<const Usage*> maybe_repeated(const std::vector<Usage>& records) {
  const std::size_t size = std::bit_ceil(4 * records.size() + 1);
  const auto place_of = [&](const Usage& usage) {
    std::size_t number = 0;
    for (const char c : usage.workload.view()) {
      if (!is_digit(c)) return usage.workload.hash() & (size - 1);
      number = 10 * number + static_cast<std::size_t>(c - '0');
    }
    return number & (size - 1);
  };
  std::vector<bool> seen(size);
  std::vector<bool> again(size);
  bool any = false;
  for (const Usage& usage : records) {
    const std::size_t place = place_of(usage);
    if (seen[place]) again[place] = any = true;
    seen[place] = true;
  }
  std::vector<const Usage*> found;
  if (!any) return found;
  for (const Usage& usage : records) {
    if (again[place_of(usage)]) found.push_back(&usage);
  }
  return found;
}

/// Two jobs of one number, from clusters that nothing names, have other nodes and another start.
bool are_copies(const Usage& one, const Usage& other) {
  return one.nodes.empty() || other.nodes.empty() || one.when.start == other.when.start ||
         same_hosts(one.nodes.str(), other.nodes.str());
}

/// The jobs that run at one time under two accounts.
std::vector<std::string> under_two_accounts(const std::vector<Usage>& records) {
  std::vector<const Usage*> runs = maybe_repeated(records);
  std::ranges::sort(runs, {},
                    [](const Usage* usage) { return std::tie(usage->workload, usage->when, usage->project); });
  std::set<std::string> jobs;
  for (std::size_t index = 1; index < runs.size(); ++index) {
    const Usage& one = *runs[index - 1];
    const Usage& other = *runs[index];
    if (one.workload == other.workload && one.project != other.project && one.when.overlaps(other.when) &&
        are_copies(one, other))
      jobs.emplace(one.workload.view());
  }
  return {jobs.begin(), jobs.end()};
}

}  // namespace

void Accounting::absorb(Accounting& other) {
  append(batches, other.batches);
  append(open, other.open);
  append(moments, other.moments);
  append(by_raw_id, other.by_raw_id);
  append(ids, other.ids);
  covered.add(other.covered);
  coverage_assumed = coverage_assumed || other.coverage_assumed;
  first_days.merge(other.first_days);
  misfits.merge(other.misfits);
  tasks_without_raw_id.widen(other.tasks_without_raw_id);
  fits = fits || other.fits;
  has_jobs = has_jobs || other.has_jobs;
  has_gpus = has_gpus || other.has_gpus;
}

void Accounting::name_raw_ids(Cluster& cluster) {
  if (by_raw_id.empty()) return;
  const std::unordered_map<std::int64_t, std::string> names(ids.begin(), ids.end());
  std::vector<Usage>& ended = batches.emplace_back();
  bool may_repeat = false;
  for (Usage& usage : by_raw_id) {
    if (const auto id = names.find(to_integer(usage.workload.view()).value_or(-1)); id != names.end()) {
      usage.workload = id->second;
    } else if (usage.when.overlaps(tasks_without_raw_id)) {
      may_repeat = true;
    }
    store(usage, ended);
  }
  by_raw_id = {};
  if (!may_repeat) return;
  cluster.topics.notes(Topic::history)
      .incomplete(
          {"mixed-job-ids", cluster.name},
          "{}: one output has only JobIDRaw and another only JobID, so an array task in both counts twice; give "
          "both with the JobID column",
          cluster.name.str());
}

/// A copy of a run that has ended replaces those that have not. If no output goes on with a run, those after its own
/// are missing: nothing is covered from its end until the first day of a later one.
void Accounting::settle_open_runs(const std::vector<Usage>& ended) {
  std::unordered_map<CompactText, std::vector<Usage>, IdHash> copies;
  Instant earliest = distant_future;
  for (const Usage& usage : open) {
    copies[usage.workload].push_back(usage);
    earliest = std::min(earliest, usage.when.start);
  }
  for (const std::span<const Usage> records : {std::span<const Usage>(ended), std::span<const Usage>(moments)}) {
    for (const Usage& usage : records) {
      const auto found = usage.when.end < earliest ? copies.end() : copies.find(usage.workload);
      if (found != copies.end()) found->second.push_back(usage);
    }
  }
  std::vector<Usage> left;
  IntervalSet unknown;
  for (const Usage& usage : open) {
    const std::vector<Usage>& others = copies.at(usage.workload);
    for (const Usage& part : settle(usage, others)) {
      left.push_back(part);
      const auto goes_on = [&](const Usage& other) { return other.when.contains(part.when.end); };
      if (part.ending != Ending::open || first_days.empty() || std::ranges::any_of(others, goes_on)) continue;
      const auto later = first_days.lower_bound(part.when.end);
      unknown.add({part.when.end, later == first_days.end() ? distant_future : *later});
    }
  }
  covered = covered.without(unknown);
  open = std::move(left);
}

void Accounting::finish(Cluster& cluster, const ReadOptions& options) {
  const bool is_of_other_days = !fits && !misfits.empty();
  if (is_of_other_days && options.for_ledger) fail("{}; check the file and the period", *misfits.begin());
  name_raw_ids(cluster);
  const bool several_outputs = batches.size() > 1;
  std::size_t count = cluster.history.usage.size() + open.size();
  for (const auto& batch : batches) count += batch.size();
  if (cluster.history.usage.empty() && !batches.empty()) cluster.history.usage.swap(batches.front());
  cluster.history.usage.reserve(count);
  for (auto& batch : batches) append(cluster.history.usage, batch);
  if (several_outputs && !open.empty()) settle_open_runs(cluster.history.usage);
  std::ranges::copy_if(open, std::back_inserter(cluster.history.usage),
                       [](const Usage& usage) { return !usage.when.empty(); });
  if (options.for_ledger) append(cluster.moments, moments);
  if (const auto jobs = under_two_accounts(cluster.history.usage); !jobs.empty()) {
    cluster.topics.notes(Topic::history)
        .incomplete(
            {"job-under-two-accounts", cluster.name},
            "{}: the outputs give job {} under two accounts, and it counts for both; leave out the older output",
            cluster.name.str(), abridged(jobs));
  }
  cluster.history.coverage.add(covered);
  if (is_of_other_days) {
    cluster.topics.notes(Topic::history)
        .incomplete({"input-outside-period", cluster.name}, "{}; check the file and the period", *misfits.begin());
  } else if (coverage_assumed) {
    cluster.topics.notes(Topic::history)
        .note({"assumed-coverage", cluster.name},
              "{}: sacct's output does not say which time it covers, so it is taken to cover the period",
              cluster.name.str());
  }
}

}  // namespace gpuacct::slurm
