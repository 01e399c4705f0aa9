#include "gpuacct/model/usage.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <mutex>
#include <set>
#include <tuple>

namespace gpuacct {
namespace {

bool same_workload(const Usage& left, const Usage& right) {
  return left.project == right.project && left.workload == right.workload;
}

/// By workload, and within one the record that holds comes first. The fuller of two copies wins.
bool takes_precedence(const Usage& left, const Usage& right) {
  const auto rank = [](const Usage& usage) {
    return std::tie(usage.project, usage.workload, usage.when.start, usage.nodes, usage.partition, usage.user,
                    *usage.request, usage.when.end);
  };
  return rank(left) > rank(right);
}

/// Moves out the records whose workload may have others. Most have none, and sorting millions would be slow.
std::vector<Usage> take_repeated(std::vector<Usage>& records) {
  const std::size_t slots = std::bit_ceil(records.size() * 16 + 1);
  std::vector<bool> seen(slots);
  std::vector<bool> repeated(slots);
  const auto slot_of = [&](const Usage& usage) {
    return hash_of(std::hash<std::string>()(usage.workload), usage.project.id()) & (slots - 1);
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
