#include "gpuacct/utilisation/usage.h"

#include <algorithm>
#include <functional>
#include <unordered_map>

#include "gpuacct/base/hash.h"
#include "gpuacct/base/parallel.h"
#include "gpuacct/products/fallbacks.h"
#include "gpuacct/products/resolver.h"

namespace gpuacct {
namespace {

struct KeyHash {
  std::size_t operator()(const UsageKey& key) const {
    return hash_of(key.day.id(), key.project.id(), key.user.id(), key.partition.id(), key.node.id(), key.product.id(),
                   key.model.id(), key.profile.id(), key.workload.empty() ? 0 : TextHash()(key.workload));
  }
};

class Totals {
 public:
  Totals(const UsageGrouping& by, const TimeZone& zone) : by_(by), zone_(zone) {}

  void add(const Cluster& in, const Usage& usage, Interval when, const Share& share) {
    const Gpu& gpu = share.gpu;
    UsageKey key{.cluster = by_.cluster ? &in : nullptr,
                 .platform = by_.platform ? std::optional(in.platform) : std::nullopt,
                 .project = by_.project ? usage.project : Symbol(),
                 .user = by_.user ? usage.user : Symbol(),
                 .workload = by_.workload ? usage.workload.view() : "",
                 .partition = by_.partition ? usage.partition : Symbol(),
                 .node = by_.node ? usage.nodes : Symbol(),
                 .product = by_.product ? name_of(gpu.product) : Symbol(),
                 .model = by_.model && gpu.product ? gpu.product->model : Symbol(),
                 .profile = by_.profile || gpu.overlay || !gpu.worth ? gpu.profile : Symbol()};
    while (!when.empty()) {
      const Interval part = by_.day ? when.clip(zone_.day_of(when.start)) : when;
      if (by_.day) key.day = Symbol(zone_.date(part.start));
      UsageTotal& row = rows_[key];
      row.key = key;
      row.source = std::max(row.source, gpu.source);
      const Fraction unit_seconds = share.units * part.length();
      row.unit_seconds += unit_seconds;
      add_known(row.gpu_seconds, gpu.cards(unit_seconds));
      when.start = part.end;
    }
  }

  void absorb(Totals& other) {
    rows_.merge(other.rows_);
    for (const auto& [key, more] : other.rows_) {
      UsageTotal& row = rows_.at(key);
      row.source = std::max(row.source, more.source);
      row.unit_seconds += more.unit_seconds;
      add_known(row.gpu_seconds, more.gpu_seconds);
    }
  }

  [[nodiscard]] std::vector<UsageTotal> rows() const {
    std::vector<UsageTotal> all;
    all.reserve(rows_.size());
    for (const auto& [key, row] : rows_) all.push_back(row);
    return all;
  }

 private:
  const UsageGrouping& by_;
  const TimeZone& zone_;
  std::unordered_map<UsageKey, UsageTotal, KeyHash> rows_;
};

/// What one thread has of a cluster's records.
struct Part {
  Totals totals;
  Filter filter;
  Fallbacks fallbacks;
};

void add_up(const Cluster& in, std::span<const Usage> records, Interval period, const HostTable& hosts, Part& part) {
  Resolver resolver(in, hosts);
  const Usage* current = nullptr;
  const std::function add = [&](Interval when, std::span<const Share> shares) {
    for (const Share& share : shares) {
      if (!part.filter.keeps_product(share.gpu.product)) continue;
      part.fallbacks.record(current->nodes, share.gpu);
      part.totals.add(in, *current, when, share);
    }
  };
  for (const Usage& usage : records) {
    if (usage.request->claims.empty() || !part.filter.keeps_project(usage.project) ||
        !part.filter.keeps_nodes(usage.nodes) || !part.filter.keeps_user(usage.user) ||
        !part.filter.keeps_partitions({&usage.partition, 1}))
      continue;
    current = &usage;
    resolver.each_stretch(usage, period, add);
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
