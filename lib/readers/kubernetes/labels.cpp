#include "labels.h"

#include <algorithm>

#include <utility>
#include "gpuacct/base/error.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "resources.h"
#include "vendor_labels.h"

namespace gpuacct::kubernetes {
namespace {

/// No server holds more cards than this, so more units are parts of cards.
constexpr std::int64_t most_cards = 16;

/// A resource that is named after a partition style has that style's size. The vendor's usual resource has the size in
/// the labels.
void divide(const Statement& said, bool is_alone, Pool& pool) {
  const Symbol product = said.product.empty() ? said.hint : said.product;
  std::int64_t parts = amd_partitions(after(pool.unit.resource.str(), "/"), product.str());
  if (parts == 0) parts = said.parts;
  // These vendors' labels count every model, so further units can only be shares.
  if (parts == 0 && is_alone) parts = units_to_a_card(pool, pool.cards);
  if (parts == 0) return;
  pool.unit.cut = Cut::whole();
  if (parts > 1) pool.unit.cut.share(Sharing::replica, parts);
}

/// For a vendor whose labels are about all of its resources at once.
void apply_statement(Statement said, const Statement& provider, std::string_view usual, std::vector<Pool>& pools) {
  if (provider.vendor == said.vendor) {
    if (said.product.empty()) said.product = provider.product;
    if (!provider.is_guest) std::ranges::copy(provider.counts, std::back_inserter(said.counts));
  }
  const auto is_its = [&](const Pool& pool) { return pool.unit.vendor == said.vendor && is_offered(pool); };
  std::vector<Pool*> own;
  for (Pool& pool : pools) {
    if (is_its(pool)) own.push_back(&pool);
  }
  const bool shows_cards = !said.may_be_integrated && (!said.product.empty() || !said.counts.empty());
  if (own.empty() && shows_cards) own.push_back(&pool_for(pools, usual));
  for (Pool* pool : own) {
    pool->unit.product = said.product;
    pool->unit.hint = said.hint;
    pool->memory_mib = said.memory_mib;
    if (pool == own.front()) {
      for (const CardCount& count : said.counts) add_count(*pool, count);
    }
    divide(said, own.size() == 1, *pool);
  }
}

/// If no label counts the cards and the capacity is more than any server has, the units are shares, even if the product
/// has no sharing suffix.
void doubt_great_capacity(Pool& pool) {
  Cut& cut = pool.unit.cut;
  const bool is_plain = pool.unit.resource.str().starts_with("nvidia.com/gpu");
  const bool is_vouched_for = cut.is_settled() && (!is_plain || pool.cards > 0);
  if (pool.capacity <= most_cards || !cut.is_whole() || is_vouched_for) return;
  if (pool.unit.vendor.str() == "10de" && !cut.mig_stated) {
    cut.mig = unsized_mig();
  } else {
    cut.share(Sharing::replica, 0);
  }
}

/// A provider's label that names no vendor is about the GPUs that the node offers.
Symbol likely_vendor(const Statement& provider, const std::vector<Pool>& pools) {
  const auto offered = std::ranges::find_if(pools, is_offered);
  if (offered != pools.end()) return offered->unit.vendor;
  return Symbol(provider.counts.empty() ? "" : "10de");
}

}  // namespace

void Labels::set(std::string_view key, std::string_view value) {
  const auto has = [&](std::string_view part) { return contains(key, part); };
  if (has("nvidia") || has("gpu") || has("amd") || has("accelerator") || has("instance") || has("pci") ||
      has("capacity") || has("gke") || has("priority")) {
    if (!value.empty()) values_[respell(key)] = value;
  }
}

std::string_view Labels::text(std::string_view key) const {
  const auto found = values_.find(key);
  return found == values_.end() ? std::string_view() : found->second;
}

std::string_view Labels::first_of(std::initializer_list<std::string_view> keys) const {
  const auto* found = std::ranges::find_if(keys, [&](std::string_view key) { return !text(key).empty(); });
  return found == keys.end() ? std::string_view() : text(*found);
}

std::optional<std::int64_t> Labels::count(std::string_view key) const {
  if (text(key).empty()) return std::nullopt;
  return within(fmt::format("label {}", key), [&] { return parse_count(text(key)); });
}

std::vector<std::pair<std::string_view, std::string_view>> Labels::under(std::string_view prefix) const {
  std::vector<std::pair<std::string_view, std::string_view>> found;
  for (auto it = values_.lower_bound(prefix); it != values_.end() && it->first.starts_with(prefix); ++it)
    found.emplace_back(std::string_view(it->first).substr(prefix.size()), it->second);
  return found;
}

std::int64_t mib_in(std::string_view text) {
  const std::string_view digits = text.substr(0, std::min<std::size_t>(9, text.find_first_not_of("0123456789")));
  const std::int64_t number = to_integer(digits).value_or(0);
  return number < 512 && !text.substr(digits.size()).starts_with('M') ? number * 1024 : number;
}

Symbol pci_id(std::string_view vendor, std::string_view device) {
  strip_prefix(device, "0x");
  return device.size() == 4 ? Symbol(fmt::format("{}:{}", vendor, lower(device))) : Symbol();
}

void add_count(Pool& pool, const CardCount& count) {
  pool.counts.push_back(count);
  if (!count.of_parts && count.number.is_whole())
    pool.cards = std::max(pool.cards.value_or(0), count.number.to_integer());
}

std::int64_t units_to_a_card(const Pool& pool, std::optional<std::int64_t> cards) {
  return cards > 0 && pool.capacity > cards && *pool.capacity % *cards == 0 ? *pool.capacity / *cards : 0;
}

Pool& pool_for(std::vector<Pool>& pools, std::string_view resource) {
  const auto pool = std::ranges::find(pools, Symbol(resource), [](const Pool& p) { return p.unit.resource; });
  return pool != pools.end() ? *pool : pools.emplace_back(Pool{.unit = classify(resource).unit});
}

void apply_labels(const Labels& labels, std::vector<Pool>& pools) {
  Statement provider = read_provider(labels);
  if (provider.vendor.empty()) provider.vendor = likely_vendor(provider, pools);
  // NVIDIA's labels describe the cards behind a sharing layer's resource too.
  const auto is_layers = [](const Pool& pool) {
    return is_offered(pool) && classify(pool.unit.resource.str()).is_chosen;
  };
  const auto layers = static_cast<std::size_t>(std::ranges::find_if(pools, is_layers) - pools.begin());
  const Symbol own_name =
      layers < pools.size() ? std::exchange(pools[layers].unit.resource, Symbol("nvidia.com/gpu.shared")) : Symbol();
  apply_nvidia(labels, provider.vendor.str() == "10de" ? provider : Statement(), pools);
  if (!own_name.empty()) pools[layers].unit.resource = own_name;
  apply_statement(read_amd(labels), provider, "amd.com/gpu", pools);
  apply_statement(read_intel(labels, pools), provider, "gpu.intel.com/i915", pools);
  for (Pool& pool : pools) {
    if (pool.unit.hint.empty()) pool.unit.hint = provider.hint;
    doubt_great_capacity(pool);
    const auto is_rival = [&](const Pool& other) {
      return other.unit.vendor == pool.unit.vendor && other.capacity > 0;
    };
    pool.may_be_stale = pool.capacity > 0 && std::ranges::count_if(pools, is_rival) > 1;
  }
}

Symbol partition_of(const Labels& labels) {
  std::string type = lower(labels.first_of({"karpenter_sh_capacity_type", "eks_amazonaws_com_capacityType",
                                            "eks_amazonaws_com_capacity_type", "cloud_google_com_gke_provisioning",
                                            "kubernetes_azure_com_priority", "kubernetes_azure_com_scalesetpriority"}));
  if (type == "preemptible" ||
      labels.first_of({"cloud_google_com_gke_spot", "cloud_google_com_gke_preemptible"}) == "true")
    type = "spot";
  if (type == "standard" || type == "regular") type = "on-demand";
  return Symbol(replace_all(type, "_", "-"));
}

Symbol machine_of(const Labels& labels) {
  const std::string_view machine = labels.first_of({"nvidia_com_gpu_machine", "node_kubernetes_io_instance_type"});
  return Symbol(machine == "unknown" ? labels.text("node_kubernetes_io_instance_type") : machine);
}

bool shows_gpus(const Labels& labels) {
  const auto present = [&](std::string_view device) {
    return labels.text(fmt::format("feature_node_kubernetes_io_pci_{}_present", device)) == "true";
  };
  const auto devices = {"10de", "0300_10de", "0302_10de", "1002", "0380_1002", "1200_1002", "1da3", "1200_1da3"};
  return std::ranges::any_of(devices, present) || labels.text("nvidia_com_gpu_present") == "true" ||
         labels.first_of({"kubernetes_azure_com_accelerator", "accelerator"}) == "nvidia" ||
         !labels
              .first_of({"nvidia_com_gpu_product", "cloud_google_com_gke_accelerator", "k8s_amazonaws_com_accelerator",
                         "amd_com_gpu_product_name", "amd_com_gpu_device_id", "gpu_intel_com_product",
                         "gpu_nvidia_com_class"})
              .empty();
}

}  // namespace gpuacct::kubernetes
