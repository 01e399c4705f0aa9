#include "gpuacct/model/usage.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <mutex>
#include <set>
#include <span>
#include <tuple>

namespace gpuacct {
namespace {

std::tuple<Symbol, Symbol, std::string_view> identity_of(const Usage& usage) {
  if (!usage.uid.empty()) return {usage.uid, {}, {}};
  return {{}, usage.project, usage.workload};
}

bool same_workload(const Usage& left, const Usage& right) { return identity_of(left) == identity_of(right); }

/// By workload, and within one the record that holds comes first. The fuller of two copies wins.
bool takes_precedence(const Usage& left, const Usage& right) {
  const auto rank = [](const Usage& usage) {
    return std::tie(usage.when.start, usage.nodes, usage.partition, usage.user, *usage.request, usage.when.end,
                    usage.stopped, usage.project, usage.workload);
  };
  if (!same_workload(left, right)) return identity_of(left) > identity_of(right);
  return rank(left) > rank(right);
}

/// Moves out the records whose workload may have others. Most have none, and sorting millions would be slow.
std::vector<Usage> take_repeated(std::vector<Usage>& records) {
  const std::size_t slots = std::bit_ceil(records.size() * 16 + 1);
  std::vector<bool> seen(slots);
  std::vector<bool> repeated(slots);
  const auto slot_of = [&](const Usage& usage) {
    const auto [uid, project, workload] = identity_of(usage);
    return hash_of(std::hash<std::string_view>()(workload), project.id(), uid.id()) & (slots - 1);
  };
  for (const Usage& usage : records) {
    const std::size_t slot = slot_of(usage);
    (seen[slot] ? repeated : seen)[slot] = true;
  }
  const auto first = std::partition(records.begin(), records.end(), [&](const Usage& usage) {  //
    return !repeated[slot_of(usage)];
  });
  std::vector<Usage> taken(std::make_move_iterator(first), std::make_move_iterator(records.end()));
  records.erase(first, records.end());
  return taken;
}

/// Replies that were collected apart each hold a part of a pod's request: its CPUs, its memory or its GPUs.
bool completes(const Usage& other, const Usage& usage) {
  if (other.request == usage.request || !other.when.overlaps(usage.when)) return false;
  const auto agree = [](const auto& left, const auto& right) {
    const std::remove_cvref_t<decltype(left)> unstated{};
    return left == right || left == unstated || right == unstated;
  };
  const Request& left = *other.request;
  const Request& right = *usage.request;
  return usage.uid.empty() && other.nodes == usage.nodes && agree(left.cpus, right.cpus) &&
         agree(left.memory, right.memory) && agree(left.claims, right.claims);
}

/// Adds a record, with what its request lacks taken from the workload's other records of that time.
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

}  // namespace

const Request* intern(Request request) {
  static auto* const requests = new std::set<Request>;  // Never destroyed: freeing it would only slow the exit.
  static std::mutex mutex;
  std::ranges::sort(request.claims);
  const std::scoped_lock lock(mutex);
  return &*requests->insert(std::move(request)).first;
}

void unite(std::vector<Usage>& records) {
  std::vector<Usage> repeated = take_repeated(records);
  std::ranges::sort(repeated, takes_precedence);
  for (auto first = repeated.begin(); first != repeated.end();) {
    const auto last =
        std::find_if(first, repeated.end(), [&](const Usage& next) { return !same_workload(*first, next); });
    const std::span<const Usage> workload(first, last);
    const bool varies =
        std::ranges::any_of(workload, [&](const Usage& usage) { return usage.request != first->request; });
    IntervalSet taken;
    for (const Usage& usage : workload) {
      for (const Interval when : taken.outside(usage.when)) {
        Usage part = usage;
        part.when = when;
        add_completed(part, varies ? workload : std::span<const Usage>(), records);
      }
      taken.add(usage.when);
    }
    first = last;
  }
}

}  // namespace gpuacct
