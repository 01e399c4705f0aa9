#include <algorithm>
#include <map>

#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"
#include "vendor_labels.h"

namespace gpuacct::kubernetes {
namespace {

/// The values of one property, each with how many devices have it, or with 0 where the labels do not say.
///
/// The labeller writes `beta.amd.com/gpu.KEY.VALUE=DEVICES` for each value, and `amd.com/gpu.KEY=VALUE` if there is
/// only one. It may leave counters of former values behind.
std::map<std::string_view, std::int64_t> values_of(const Labels& labels, const std::string& key) {
  const std::string stable = "amd_com_gpu_" + key;
  const std::string beta = "beta_" + stable;
  if (const std::string_view only = labels.first_of({stable, beta}); !only.empty())
    return {{only, to_integer(labels.text(beta + "_" + replace_all(only, "-", "_"))).value_or(0)}};
  std::map<std::string_view, std::int64_t> values;
  for (const std::string& prefix : {beta, stable}) {
    for (const auto& [value, devices] : labels.under(prefix + "_")) values[value] = to_integer(devices).value_or(0);
  }
  return values;
}

std::int64_t devices_with(const std::map<std::string_view, std::int64_t>& values) {
  std::int64_t devices = 0;
  for (const auto& [value, count] : values) devices += count;
  return devices;
}

/// Works out the partitions per card from a partition's share of the card's memory. Only the MI300 and later have
/// partitions.
std::int64_t partitions_by_memory(const Statement& said) {
  std::optional<Product> product;
  if (const auto implied = catalogue::implied_by(said.hint.str())) product = implied->product;
  if (!product && !said.product.empty()) product = catalogue::read_name(said.product.str()).product;
  if (!product || !product->model.str().starts_with("MI3") || said.memory_mib == 0) return 0;
  const Fraction parts(Fraction::Wide{1024} * product->memory_gb, said.memory_mib);
  return parts < Fraction(9, 5) ? 0 : parts.rounded(0).to_integer();
}

}  // namespace

std::int64_t amd_partitions(std::string_view style, std::string_view product) {
  const bool is_mi300a = contains(product, "MI300A") || product == "1002:74a0";
  const std::map<std::string_view, std::int64_t> parts{
      {"spx", 1}, {"dpx", 2}, {"tpx", 3}, {"qpx", 4}, {"cpx", is_mi300a ? 6 : 8}};
  const auto found = parts.find(lower(before(style, "_")));
  return found == parts.end() ? 0 : found->second;
}

Statement read_amd(const Labels& labels) {
  Statement said{.vendor = Symbol("1002")};
  if (labels.under("amd_com_").empty() && labels.under("beta_amd_com_").empty()) return said;
  const auto ids = values_of(labels, "device_id");
  const auto names = values_of(labels, "product_name");
  const auto sizes = values_of(labels, "vram");
  if (names.size() == 1 && ids.size() <= 1) said.product = Symbol(names.begin()->first);
  if (ids.size() == 1) said.hint = pci_id("1002", ids.begin()->first);
  if (sizes.size() == 1) said.memory_mib = mib_in(sizes.begin()->first);

  // Only a card has a PCI id, while each of its partitions has memory and compute units.
  const std::int64_t cards = devices_with(ids);
  const std::int64_t devices = std::max(devices_with(sizes), devices_with(values_of(labels, "cu_count")));
  if (cards > 0) said.counts.push_back({Symbol("label beta.amd.com/gpu.device-id"), cards});
  if (cards > 0 && devices > cards && devices % cards == 0) said.parts = devices / cards;
  if (said.parts == 0) {
    said.parts = amd_partitions(labels.text("amd_com_compute_memory_partition"),
                                (said.product.empty() ? said.hint : said.product).str());
  }
  if (said.parts == 0 && (cards == 0 || devices != cards)) said.parts = partitions_by_memory(said);
  return said;
}

}  // namespace gpuacct::kubernetes
