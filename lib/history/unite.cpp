#include <algorithm>

#include "gpuacct/base/hash.h"
#include "repeats.h"
#include "steps.h"

namespace gpuacct::history {
namespace {

/// Identifies a workload. Sorting by it brings a workload's records together, in no alphabetical order.
std::tuple<std::uint32_t, std::uint32_t, CompactText> identity_of(const Usage& usage) {
  if (!usage.uid.empty()) return {usage.uid.id(), 0, {}};
  return {0, usage.project.id(), usage.workload};
}

/// The record of the later batch wins. Within a batch the later start wins, and then the record with more fields set.
bool takes_precedence(const Usage& left, const Usage& right) {
  const auto rank = [](const Usage& usage) {
    return std::tie(usage.when.start, usage.nodes, usage.partition, usage.user, *usage.request, usage.when.end,
                    usage.project, usage.workload);
  };
  return left.batch != right.batch ? left.batch > right.batch : rank(left) > rank(right);
}

/// Replies that were collected separately each hold one part of a pod's request: its CPUs, its memory or its GPUs.
bool completes(const Usage& other, const Usage& usage) {
  return other.request != usage.request && other.when.overlaps(usage.when) && usage.uid.empty() &&
         other.nodes == usage.nodes;
}

/// Adds a record. A part that its request lacks comes from the first of the workload's records that has that part at
/// that time.
void add_completed(const Usage& usage, std::span<const Usage> workload, std::vector<Usage>& records) {
  std::vector<const Usage*> others;
  std::vector<Instant> changes;
  for (const Usage& other : workload) {
    if (!completes(other, usage)) continue;
    others.push_back(&other);
    changes.insert(changes.end(), {other.when.start, other.when.end});
  }
  if (others.empty()) return records.push_back(usage);
  for (const Interval stretch : cut_at(usage.when, changes)) {
    Request request = *usage.request;
    for (const Usage* other : others) {
      if (!other->when.overlaps(stretch)) continue;
      if (request.cpus.is_zero()) request.cpus = other->request->cpus;
      if (request.memory.is_zero()) request.memory = other->request->memory;
      if (request.claims.empty()) request.claims = other->request->claims;
    }
    Usage& part = records.emplace_back(usage);
    part.when = stretch;
    part.request = intern(std::move(request));
  }
}

/// Adds overlapping records of one workload in order of time. Each keeps only the time that no better record covers.
void add_united(std::span<Usage> overlapping, std::vector<Usage>& records) {
  if (overlapping.size() == 1) return records.push_back(overlapping.front());
  std::ranges::sort(overlapping, takes_precedence);
  const bool varies = std::ranges::any_of(
      overlapping, [&](const Usage& usage) { return usage.request != overlapping.front().request; });
  const auto first = std::ssize(records);
  IntervalSet taken;
  for (const Usage& usage : overlapping) {
    for (const Interval when : taken.outside(usage.when)) {
      Usage part = usage;
      part.when = when;
      add_completed(part, varies ? overlapping : std::span<Usage>(), records);
    }
    taken.add(usage.when);
  }
  std::ranges::sort(records.begin() + first, records.end(), {}, &Usage::when);
}

bool continues(const Usage& earlier, const Usage& later) {
  return earlier.when.end == later.when.start && earlier.holding() == later.holding();
}

}  // namespace

void unite(std::vector<Usage>& records) {
  std::vector<Usage> repeated;
  for (const std::size_t index : maybe_repeated(records.size(), 32, [&](std::size_t at) {
         const Usage& usage = records[at];
         return usage.uid.empty() ? hash_of(usage.workload.hash(), usage.project.id()) : usage.uid.id();
       })) {
    if (!records[index].when.empty()) repeated.push_back(records[index]);
    records[index].when = {{}, {}};
  }
  std::erase_if(records, [](const Usage& usage) { return usage.when.empty(); });

  std::ranges::sort(repeated, {}, [](const Usage& usage) { return std::pair(identity_of(usage), usage.when.start); });
  std::vector<Usage> apart;
  for (auto first = repeated.begin(); first != repeated.end();) {
    auto last = first + 1;
    for (Instant reach = first->when.end;
         last != repeated.end() && last->when.start < reach && identity_of(*last) == identity_of(*first); ++last) {
      reach = std::max(reach, last->when.end);
    }
    add_united({first, last}, apart);
    first = last;
  }
  const std::size_t single = records.size();
  for (const Usage& usage : apart) {
    if (records.size() == single || !continues(records.back(), usage)) {
      records.push_back(usage);
      continue;
    }
    records.back().when.end = usage.when.end;
    records.back().set_batch(std::max<BatchId>(records.back().batch, usage.batch));
  }
}

}  // namespace gpuacct::history
