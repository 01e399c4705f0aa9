#include <algorithm>

#include <set>
#include "gpuacct/base/text.h"
#include "gpuacct/views/tiles.h"
#include "page_sections.h"

namespace gpuacct::page {
namespace {

struct CardSum {
  Total gpus;
  Total whole;
  Total in_parts;  ///< Free, and not as whole cards.
  Total allocated;
  Total unavailable;
  std::size_t nodes_with_whole = 0;
  std::size_t nodes_unknown = 0;
  std::map<Symbol, std::int64_t> slices;  ///< Those that are free.

  void add(const Stock& stock) {
    const Counts& counts = stock.counts;
    gpus.add(counts.gpus);
    whole.add(counts.free_whole);
    in_parts.add(counts.free && counts.free_whole ? std::optional(*counts.free - *counts.free_whole) : std::nullopt);
    allocated.add(counts.allocated);
    unavailable.add(counts.unavailable);
    if (counts.free_whole > Fraction()) ++nodes_with_whole;
    if (!counts.free || !counts.free_whole) ++nodes_unknown;
    for (const Tiles& tiles : tiles_of(stock)) {
      if (tiles.use == TileState::free && !tiles.slice.empty()) slices[tiles.slice] += tiles.count;
    }
  }
};

/// One product, in one cluster or in all.
struct Offer {
  CardSum sum;
  std::map<Symbol, CardSum> by_cluster;
  std::set<std::string> projects{""};  ///< The projects that hold it or wait for it.
  Total waiting;
  Total may_wait;  ///< For work that names no product, or names it less exactly.
  std::optional<Product> product;
};

using Offers = std::map<std::pair<std::string, std::string>, Offer>;  ///< By cluster and product.

Offers offers_of(const Overview& overview) {
  Offers offers;
  for (const Stock& stock : overview.stocks) {
    for (const std::string& cluster : off_or(stock.cluster->name.str())) {
      Offer& offer = offers[{cluster, product_name(stock.product)}];
      offer.product = stock.product;
      offer.sum.add(stock);
      offer.by_cluster[stock.cluster->name].add(stock);
    }
  }
  for (const Holder& holder : overview.holders) {
    for (const std::string& cluster : off_or(holder.cluster->name.str())) {
      if (const auto found = offers.find({cluster, product_name(holder.gpu.product)}); found != offers.end())
        found->second.projects.insert(without_mail_domains(holder.first().project.str()));
    }
  }
  for (const Holder& waiter : overview.waiting) {
    for (auto& [key, offer] : offers) {
      if (!offer.by_cluster.contains(waiter.cluster->name) || !could_use(waiter, offer.product)) continue;
      (wanted_product(waiter) == key.second ? offer.waiting : offer.may_wait).add(waiter.gpus);
      offer.projects.insert(without_mail_domains(waiter.first().project.str()));
    }
  }
  return offers;
}

std::vector<Fields> bar_parts(const CardSum& sum) {
  const Fraction counted = sum.allocated.known + sum.in_parts.known + sum.whole.known + sum.unavailable.known;
  const Fraction all = std::max({sum.gpus.known, counted, Fraction(sum.gpus.has_known ? 0 : 1)});
  std::vector<Fields> parts;
  for (const auto& [kind, cards] : {std::pair{"allocated", sum.allocated.known},
                                    {"shares", sum.in_parts.known},
                                    {"free", sum.whole.known},
                                    {"unavailable", sum.unavailable.known},
                                    {"unknown", all - counted}}) {
    if (cards > 0) parts.emplace_back().texts = {{"kind", kind}, {"size", percent_of(cards, all)}};
  }
  return parts;
}

std::string demand_text(const Offer& offer) {
  const auto is_some = [](const Total& total) { return total.has_known || total.has_unknown; };
  std::vector<std::string> parts;
  if (is_some(offer.waiting)) parts.push_back(gpus_text(offer.waiting));
  if (is_some(offer.may_wait)) parts.push_back(gpus_text(offer.may_wait) + " of this product or another");
  return join(parts, ", and ");
}

Fields offer_row(const Sheet& sheet, const std::string& cluster, const Offer& offer) {
  const CardSum& sum = offer.sum;
  const std::string product = product_name(offer.product);
  const Counts free{.free = sum.whole.known + sum.in_parts.known, .free_whole = sum.whole.known};
  Fields row = row_for(
      product,
      {{cluster}, off_or(product), Scope::Values(offer.projects.begin(), offer.projects.end()), free_values(free)});
  put_link(row, "product", product);
  std::vector<std::string> slices;
  for (const auto& [slice, count] : sum.slices) slices.push_back(fmt::format("{} x {}", count, slice.str()));
  row.texts.insert({{"whole", sum.whole.value() ? number_text(sum.whole.known) : "?"},
                    {"at_least", flag(sum.whole.has_known && sum.whole.has_unknown)},
                    {"gpus", sum.gpus.as_number()},
                    {"with_whole", sum.nodes_with_whole > 0 ? counted(sum.nodes_with_whole, "node") : ""},
                    {"unknown_on", sum.nodes_unknown > 0 ? counted(sum.nodes_unknown, "node") : ""},
                    {"allocated", sum.allocated.as_number()},
                    {"unavailable", sum.unavailable.as_number()},
                    {"in_parts", sum.in_parts.known > 0 ? sum.in_parts.as_number() : ""},
                    {"slices", join(slices, ", ")},
                    {"demand", demand_text(offer)}});
  row.lists["bar"] = bar_parts(sum);
  bool is_stale = false;
  for (const auto& [name, there] : offer.by_cluster) {
    Fields& place = row.lists["places"].emplace_back();
    put_link(place, "cluster", name.str());
    place.texts.insert(
        {{"whole", there.whole.as_number()}, {"gpus", there.gpus.as_number()}, {"stale", sheet.stale_flag(name)}});
    is_stale = is_stale || sheet.overview.is_stale(name);
  }
  row.texts["stale"] = flag(is_stale);
  return row;
}

}  // namespace

Scope::Values free_values(const Counts& counts) {
  if (counts.free_whole > Fraction()) return {"", "whole", "any"};
  return counts.free > Fraction() ? Scope::Values{"", "any"} : Scope::Values{""};
}

std::string wanted_product(const Holder& waiter) {
  return waiter.gpu.product ? product_name(waiter.gpu.product) : "any";
}

bool could_use(const Holder& waiter, const std::optional<Product>& product) {
  return !waiter.gpu.product || (product && waiter.gpu.product->agrees(*product));
}

void add_products(Sheet& sheet) {
  const Offers offers = offers_of(sheet.overview);
  std::vector<const Offers::value_type*> order;
  order.reserve(offers.size());
  for (const auto& entry : offers) order.push_back(&entry);
  std::ranges::stable_sort(order, std::greater(), [](const auto* entry) { return entry->second.sum.whole.known; });
  for (const auto* entry : order)
    sheet.fields.lists["offers"].push_back(offer_row(sheet, entry->first.first, entry->second));
}

}  // namespace gpuacct::page
