#include "gpuacct/model/usage.h"

#include <algorithm>
#include <bit>
#include <mutex>
#include <set>
#include <span>
#include <tuple>
#include <utility>

namespace gpuacct {
namespace {

/// Its order only brings a workload's records together, so it need not be that of the names.
std::tuple<std::uint32_t, std::uint32_t, CompactText> identity_of(const Usage& usage) {
  if (!usage.uid.empty()) return {usage.uid.id(), 0, {}};
  return {0, usage.project.id(), usage.workload};
}

bool same_workload(const Usage& left, const Usage& right) { return identity_of(left) == identity_of(right); }

/// By workload, and within one the record that holds comes first. The fuller of two copies wins.
bool takes_precedence(const Usage& left, const Usage& right) {
  const auto rank = [](const Usage& usage) {
    return std::tie(usage.when.start, usage.nodes, usage.partition, usage.user, *usage.request, usage.when.end,
                    usage.stopped, usage.project, usage.workload, usage.ending, usage.zone_offset);
  };
  if (!same_workload(left, right)) return identity_of(left) > identity_of(right);
  return rank(left) > rank(right);
}

/// A set of hashes that may claim a few more than it was given, and never fewer.
class Sieve {
 public:
  explicit Sieve(std::size_t count) : words_(std::bit_ceil(count / 4 + 1)) {}

  [[nodiscard]] bool has(std::size_t hash) const { return (words_[word_of(hash)] & bits_of(hash)) == bits_of(hash); }
  /// Starts to fetch the memory for a hash that will come soon.
  void expect(std::size_t hash) const { __builtin_prefetch(&words_[word_of(hash)]); }
  void add(std::size_t hash) { words_[word_of(hash)] |= bits_of(hash); }

 private:
  [[nodiscard]] std::size_t word_of(std::size_t hash) const { return (hash >> 18U) & (words_.size() - 1); }
  static std::uint64_t bits_of(std::size_t hash) {
    return 1ULL << (hash & 63U) | 1ULL << (hash >> 6U & 63U) | 1ULL << (hash >> 12U & 63U);
  }

  std::vector<std::uint64_t> words_;
};

/// Moves out the records whose workload may have others. Most have none, and sorting millions would be slow.
std::vector<Usage> take_repeated(std::vector<Usage>& records) {
  std::vector<std::size_t> hashes;
  hashes.reserve(records.size());
  for (const Usage& usage : records)
    hashes.push_back(usage.uid.empty() ? hash_of(usage.workload.hash(), usage.project.id()) : hash_of(usage.uid.id()));
  Sieve seen(hashes.size());
  std::vector<std::size_t> again;
  for (std::size_t index = 0; index < hashes.size(); ++index) {
    if (constexpr std::size_t ahead = 32; index + ahead < hashes.size()) seen.expect(hashes[index + ahead]);
    if (seen.has(hashes[index])) again.push_back(hashes[index]);
    seen.add(hashes[index]);
  }
  Sieve repeated(4 * again.size());
  for (const std::size_t hash : again) repeated.add(hash);

  std::vector<Usage> taken;
  for (std::size_t index = hashes.size(); index-- > 0;) {
    if (!repeated.has(hashes[index])) continue;
    taken.push_back(std::exchange(records[index], records.back()));
    records.pop_back();
  }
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

/// Adds records of one workload, given in their order of precedence, each for the time that those before it leave.
void add_united(std::span<const Usage> overlapping, std::vector<Usage>& records) {
  if (overlapping.size() == 1 && !overlapping.front().when.empty()) return records.push_back(overlapping.front());
  const bool varies = std::ranges::any_of(
      overlapping, [&](const Usage& usage) { return usage.request != overlapping.front().request; });
  IntervalSet taken;
  for (const bool size_assumed : {false, true}) {
    for (const Usage& usage : overlapping) {
      if (usage.size_assumed != size_assumed) continue;
      for (const Interval when : taken.outside(usage.when)) {
        Usage part = usage;
        part.when = when;
        add_completed(part, varies ? overlapping : std::span<const Usage>(), records);
      }
      taken.add(usage.when);
    }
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
  // From the back, a workload's records come in the order of their starts.
  for (auto last = repeated.end(); last != repeated.begin();) {
    auto first = last - 1;
    for (Instant reach = first->when.end;
         first != repeated.begin() && same_workload(first[-1], *first) && first[-1].when.start < reach;) {
      reach = std::max(reach, (--first)->when.end);
    }
    add_united({first, last}, records);
    last = first;
  }
}

std::vector<Usage> settle(const Usage& open, std::span<const Usage> others) {
  Instant from = distant_future;
  std::pair<Instant, bool> last{distant_past, false};  // The latest end, and whether it is a known one.
  for (const Usage& other : others) {
    const bool is_earlier = other.when.end <= open.when.start && other.when.start != open.when.start;
    if (is_earlier || (other.ending == Ending::open && other.when.start <= open.when.start)) continue;
    const bool known = other.ending == Ending::known;
    if (known && other.when.start <= open.when.end) from = std::min(from, other.when.start);
    last = std::max(last, {other.when.end, known});
  }
  if (from == distant_future) return {open};
  std::vector<Usage> left;
  if (open.when.start < from) {
    left.push_back(open);
    left.back().when.end = from;
    left.back().ending = Ending::clipped;
  }
  if (!last.second && last.first < open.when.end) left.emplace_back(open).when.start = last.first;
  return left;
}

}  // namespace gpuacct
