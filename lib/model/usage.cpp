#include "gpuacct/model/usage.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <mutex>
#include <set>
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
  IntervalSet taken;
  for (std::size_t index = 0; index < repeated.size(); ++index) {
    const Usage& usage = repeated[index];
    if (index > 0 && !same_workload(repeated[index - 1], usage)) taken = {};
    for (const Interval part : taken.outside(usage.when)) records.emplace_back(usage).when = part;
    taken.add(usage.when);
  }
}

}  // namespace gpuacct
