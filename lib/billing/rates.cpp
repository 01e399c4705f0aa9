#include "gpuacct/billing/rates.h"

#include <algorithm>
#include <tuple>

#include "gpuacct/base/error.h"
#include "gpuacct/products/identify.h"

namespace gpuacct {
namespace {

auto specificity(const Rate& rate) {
  return std::tuple(!rate.project_class.empty(), !rate.qos.empty(), !rate.profile.empty(), !rate.partition.empty(),
                    !rate.cluster.empty(), rate.platform.has_value(), rate.product ? rate.product->parts_stated() : 0,
                    !rate.for_any_work);
}

bool fits(Symbol stated, Symbol actual) { return stated.empty() || stated == actual; }

bool is_for(const Rate& rate, Symbol cluster, Platform platform) {
  const bool needs_accounting = rate.per_billing || !rate.qos.empty();
  return fits(rate.cluster, cluster) && (!rate.platform || rate.platform == platform) &&
         (!needs_accounting || traits_of(platform).has_accounting);
}

/// Checks everything but the class, the product and the time. Goods without a partition or a QOS match any.
bool applies(const Rate& rate, const Goods& goods) {
  const bool needs_size = !rate.per_billing && !rate.for_any_work;
  return (rate.for_any_work || (rate.gpus != 0) == goods.is_gpu) && is_for(rate, goods.cluster, goods.platform) &&
         (goods.partition.empty() || fits(rate.partition, goods.partition)) &&
         (goods.qos.empty() || fits(rate.qos, goods.qos)) &&
         (rate.profile.empty() ? goods.size_known || !needs_size : rate.profile == goods.profile);
}

[[noreturn]] void fail_on_tie(const Rate& first, const Rate& second, const std::optional<Product>& product) {
  fail(
      "{}: this rate and the one at {} both apply to {}, and neither is more specific; remove one, make one more "
      "exact, or give them dates that do not overlap",
      second.origin, first.origin, product ? product->name.str() : "the same work");
}

}  // namespace

Goods Goods::of(Symbol cluster, Platform platform, Symbol partition, const Gpu* gpu) {
  if (gpu == nullptr) return {.cluster = cluster, .platform = platform, .partition = partition, .is_gpu = false};
  return {cluster, platform, partition, true, gpu->product, gpu->profile, gpu->worth.has_value()};
}

RateTable::RateTable(std::vector<Rate> rates) : rates_(std::move(rates)) {
  using Matched =
      std::tuple<bool, Symbol, Symbol, int, Symbol, Symbol, Symbol, std::optional<Platform>, Symbol, Symbol, bool>;
  std::map<Matched, std::vector<const Rate*>> alike;
  for (std::size_t index = 0; index < rates_.size(); ++index) {
    const Rate& rate = rates_[index];
    const Product product = rate.product.value_or(Product());
    by_family_[product.key].push_back(index);
    auto& others = alike[{rate.gpus == 0, product.key, product.form, product.memory_gb, rate.profile, rate.partition,
                          rate.cluster, rate.platform, rate.project_class, rate.qos, rate.for_any_work}];
    for (const Rate* other : others) {
      if (other->when.overlaps(rate.when)) fail_on_tie(*other, rate, rate.product);
    }
    others.push_back(&rate);
  }
}

Quote RateTable::quote(const Goods& goods, Instant at) const {
  Quote quote;
  std::vector<const Rate*> matches;
  std::vector<const Rate*> possible;
  std::vector<const Rate*> of_partitions;
  std::vector<const Rate*> of_qos;
  const auto search = [&](Symbol family) {
    if (!by_family_.contains(family)) return;
    for (const std::size_t index : by_family_.at(family)) {
      const Rate& rate = rates_[index];
      if (!applies(rate, goods) || (rate.product && goods.product && !rate.product->agrees(*goods.product))) continue;
      quote.has_rate_for_jobs = quote.has_rate_for_jobs || (!rate.is_list_price() && rate.when.contains(at));
      if (!fits(rate.project_class, goods.project_class)) continue;
      for (const Instant change : {rate.when.start, rate.when.end}) {
        quote.holds = quote.holds.clip(change <= at ? Interval{.start = change} : Interval{.end = change});
      }
      if (!rate.when.contains(at)) continue;
      if (!rate.qos.empty() && goods.qos.empty()) {
        of_qos.push_back(&rate);
      } else if (!rate.partition.empty() && goods.partition.empty()) {
        of_partitions.push_back(&rate);
      } else {
        (!rate.product || (goods.product && rate.product->covers(*goods.product)) ? matches : possible)
            .push_back(&rate);
      }
    }
  };
  search({});
  if (goods.product) search(goods.product->key);

  std::ranges::stable_sort(matches, std::greater(), [](const Rate* rate) { return specificity(*rate); });
  if (matches.size() > 1 && specificity(*matches[0]) == specificity(*matches[1])) {
    fail_on_tie(*matches[0], *matches[1], goods.product);
  }
  quote.rate = matches.empty() ? nullptr : matches.front();
  const auto rival_among = [&](const std::vector<const Rate*>& others) {
    const auto rival = std::ranges::find_if(others, [&](const Rate* other) {
      return quote.rate == nullptr ||
             ((other->price != quote.rate->price || other->per_billing != quote.rate->per_billing) &&
              specificity(*other) >= specificity(*quote.rate));
    });
    return rival == others.end() ? nullptr : *rival;
  };
  quote.rival = rival_among(possible);
  quote.of_partition = rival_among(of_partitions);
  quote.of_qos = rival_among(of_qos);
  if (quote.rate != nullptr && quote.rate->per_billing && !goods.is_accounted) quote.rate = nullptr;
  return quote;
}

bool RateTable::prices_cpus(Symbol cluster, Platform platform) const {
  return std::ranges::any_of(rates_,
                             [&](const Rate& rate) { return rate.gpus == 0 && is_for(rate, cluster, platform); });
}

}  // namespace gpuacct
