#include "gpuacct/utilisation/usage.h"

#include <algorithm>
#include <forward_list>
#include <unordered_map>

#include "gpuacct/base/flat_map.h"
#include "gpuacct/base/parallel.h"
#include "gpuacct/products/fallbacks.h"
#include "gpuacct/products/resolver.h"

namespace gpuacct {
namespace {

struct KeyHash {
  std::size_t operator()(const UsageKey& key) const {
    const auto both = [](Symbol one, Symbol other) { return std::uint64_t{one.id()} << 32U | other.id(); };
    return hash_of(both(key.day, key.project), both(key.user, key.partition), both(key.node, key.product),
                   both(key.model, key.profile), key.workload.empty() ? 0 : TextHash()(key.workload));
  }
};

/// What one second of a share adds to a total.
struct Weight {
  UsageKey key;  ///< The parts that do not depend on the record.
  ProductSource source;
  Fraction units;
  std::optional<Fraction> cards;

  friend bool operator==(const Weight&, const Weight&) = default;
};

class Totals {
 public:
  Totals(const UsageGrouping& by, const TimeZone& zone) : by_(by), zone_(zone) {}

  [[nodiscard]] Weight weigh(const Cluster& in, const Share& share) const {
    const Gpu& gpu = share.gpu;
    const UsageKey key{.cluster = by_.cluster ? &in : nullptr,
                       .platform = by_.platform ? std::optional(in.platform) : std::nullopt,
                       .product = by_.product ? name_of(gpu.product) : Symbol(),
                       .model = by_.model && gpu.product ? gpu.product->model : Symbol(),
                       .profile = by_.profile || gpu.overlay || !gpu.worth ? gpu.profile : Symbol()};
    return {key, gpu.source, share.units, share.cards()};
  }

  void add(const Usage& usage, Interval when, const Weight& weight) {
    UsageKey key = weight.key;
    if (by_.project) key.project = usage.project;
    if (by_.user) key.user = usage.user;
    if (by_.workload) key.workload = usage.workload.view();
    if (by_.partition) key.partition = usage.partition;
    if (by_.node) key.node = usage.nodes;
    while (!when.empty()) {
      const Interval part = by_.day ? when.clip(zone_.day_of(when.start)) : when;
      if (by_.day) key.day = Symbol(zone_.date(part.start));
      Sums& sums = sums_of(key);
      sums.source = std::max(sums.source, weight.source);
      sums.unit_seconds += weight.units * part.length();
      if (!weight.cards) sums.gpu_seconds.reset();
      if (sums.gpu_seconds) *sums.gpu_seconds += *weight.cards * part.length();
      when.start = part.end;
    }
  }

  void absorb(const Totals& other) {
    for (const auto& [key, more] : other.rows_.entries()) {
      Sums& sums = sums_of(key);
      sums.source = std::max(sums.source, more.source);
      sums.unit_seconds += more.unit_seconds;
      add_known(sums.gpu_seconds, more.gpu_seconds);
    }
  }

  [[nodiscard]] std::vector<UsageTotal> rows() const {
    std::vector<UsageTotal> all;
    all.reserve(rows_.entries().size());
    for (const auto& [key, sums] : rows_.entries())
      all.push_back({key, sums.source, sums.gpu_seconds, sums.unit_seconds});
    return all;
  }

 private:
  struct Sums {
    ProductSource source = ProductSource::reported;
    std::optional<Fraction> gpu_seconds = Fraction();
    Fraction unit_seconds;
  };

  Sums& sums_of(const UsageKey& key) {
    return rows_.find_or(key, [] { return Sums(); });
  }

  const UsageGrouping& by_;
  const TimeZone& zone_;
  FlatMap<UsageKey, Sums, KeyHash> rows_;
};

/// The totals of the records that one thread has added up.
struct Part {
  Totals totals;
  Filter filter;
  Fallbacks fallbacks;
};

/// Millions of records have the same few claims on the same nodes, so what those are worth is worked out once.
class Adder {
 public:
  Adder(const Cluster& in, const HostTable& hosts, Part& part) : in_(in), resolver_(in, hosts), part_(part) {}

  void add(const Usage& usage, Interval period) {
    const Request* const claims =
        claims_.find_or(usage.request, [&] { return intern({.claims = usage.request->claims}); });
    Worth& worth = worths_.find_or(Holding(usage.nodes, claims), [] { return Worth(); });
    const Interval when = usage.when.clip(period);
    for (Instant at = when.start; at < when.end; at = worth.holds.end) {
      if (!worth.holds.contains(at)) worth = worth_at(usage, claims, at);
      for (const Weight& weight : *worth.weights)
        part_.totals.add(usage, {at, std::min(when.end, worth.holds.end)}, weight);
    }
  }

 private:
  /// Nodes, and a request that has nothing but claims.
  using Holding = std::pair<Symbol, const Request*>;
  struct HoldingHash {
    std::size_t operator()(const Holding& holding) const {
      return hash_of(holding.first.id(), reinterpret_cast<std::uintptr_t>(holding.second));
    }
  };
  struct Worth {
    Interval holds = no_time;
    const std::vector<Weight>* weights = nullptr;
  };

  Worth worth_at(const Usage& usage, const Request* claims, Instant at) {
    std::vector<Weight> weights;
    for (const Share& share : resolver_.resolve(usage.nodes, claims->claims, at)) {
      if (!part_.filter.keeps_product(share.gpu.product)) continue;
      part_.fallbacks.record(usage.nodes, share.gpu);
      weights.push_back(part_.totals.weigh(in_, share));
    }
    auto& known = weights_[claims];
    const auto same = std::ranges::find(known, weights);
    return {resolver_.last_holds(), same != known.end() ? &*same : &known.emplace_front(std::move(weights))};
  }

  const Cluster& in_;
  Resolver resolver_;
  Part& part_;
  FlatMap<const Request*, const Request*, PointerHash> claims_;
  FlatMap<Holding, Worth, HoldingHash> worths_;
  /// Each is kept once for all nodes, so that they stay in the processor's cache.
  std::unordered_map<const Request*, std::forward_list<std::vector<Weight>>> weights_;
};

void add_up(const Cluster& in, std::span<const Usage> records, Interval period, const HostTable& hosts, Part& part) {
  Adder adder(in, hosts, part);
  Filter& filter = part.filter;
  const bool keeps_all = filter.empty();
  for (const Usage& usage : records) {
    if (usage.request->claims.empty()) continue;
    if (keeps_all || (filter.keeps_project(usage.project) && filter.keeps_nodes(usage.nodes) &&
                      filter.keeps_user(usage.user) && filter.keeps_partitions({&usage.partition, 1})))
      adder.add(usage, period);
  }
}

}  // namespace

std::vector<UsageTotal> add_up_usage(std::span<const Cluster> clusters, Interval period, const Terms& terms,
                                     const UsageGrouping& grouping, Filter& filter, Notes& notes, unsigned threads) {
  Totals totals(grouping, terms.zone);
  for (const Cluster& each : clusters) {
    constexpr std::size_t worth_a_thread = 50'000;
    const std::size_t count =
        std::min<std::size_t>(thread_count(threads), each.history.usage.size() / worth_a_thread + 1);
    std::vector<Part> parts(count, {.totals = {grouping, terms.zone}, .filter = filter});
    parallel_for(count, threads, [&](std::size_t index) {
      const auto edge = [&](std::size_t part) {
        return each.history.usage.data() + each.history.usage.size() * part / count;
      };
      add_up(each, {edge(index), edge(index + 1)}, period, terms.hosts, parts[index]);
    });
    Fallbacks fallbacks;
    for (Part& part : parts) {
      totals.absorb(part.totals);
      filter.absorb(part.filter);
      fallbacks.absorb(part.fallbacks);
    }
    fallbacks.report(each.name, Notes::Level::warning, notes);
  }
  return totals.rows();
}

}  // namespace gpuacct
