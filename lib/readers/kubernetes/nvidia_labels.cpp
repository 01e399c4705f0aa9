#include <algorithm>

#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"
#include "resources.h"
#include "vendor_labels.h"

namespace gpuacct::kubernetes {
namespace {

constexpr std::string_view plain_gpu = "nvidia.com/gpu";

bool is_mig(const Pool& pool) { return pool.unit.resource.str().starts_with("nvidia.com/mig-"); }
bool is_renamed(const Pool& pool) { return pool.unit.resource.str().ends_with(".shared"); }
bool is_plain(const Pool& pool) { return pool.unit.resource.str().starts_with(plain_gpu); }

/// Reads the labels that GPU Feature Discovery writes under one prefix: `nvidia.com/gpu` or `nvidia.com/mig-1g.5gb`.
void apply_discovery(const Labels& labels, const std::string& prefix, bool has_renamed_twin, Pool& pool) {
  const std::string_view label = labels.first_of({prefix + "_product", "nvidia_com_gpu_product"});
  const bool own_label = !labels.text(prefix + "_product").empty();
  const auto replicas = labels.count(prefix + "_replicas");
  if (label.empty() && !replicas) return;
  MigName name = split_mig(label);
  std::string_view product = name.rest;
  const bool suffixed = strip_suffix(product, "-SHARED") && own_label;
  const bool invalid = strip_suffix(product, "-MIG-INVALID");
  pool.unit.product = Symbol(product);
  pool.memory_mib = mib_in(labels.text(prefix + "_memory"));

  Cut& cut = pool.unit.cut;
  if (!is_mig(pool) && !label.empty()) {
    cut.mig = invalid ? unsized_mig() : name.profile;
    cut.mig_stated = true;
  }
  if (invalid) pool.usable = 0;
  const auto count = labels.count(prefix + "_count");
  if (!cut.mig.empty() && !invalid && !has_renamed_twin) pool.devices = count;
  // Under the `mixed` strategy the labels give no ratio, since gpu.count includes the cards that are split.
  const bool implied = !replicas && !has_renamed_twin && units_to_a_card(pool, count) > 1;
  if (is_renamed(pool) || suffixed || (replicas > 1 && !has_renamed_twin) || implied) {
    const Sharing how = labels.text(prefix + "_sharing_strategy") == "mps" ? Sharing::mps : Sharing::replica;
    cut.share(how, replicas > 1 ? *replicas : units_to_a_card(pool, count));
    pool.sharing_inferred =
        implied && !suffixed && !is_renamed(pool) && labels.text(prefix + "_sharing_strategy").empty();
  } else if (!label.empty()) {
    cut.sharing_stated = true;
  }
}

/// GKE has its own labels for how a card is divided.
void apply_gke(const Labels& labels, Pool& pool) {
  if (labels.text("cloud_google_com_gke_accelerator").empty() || is_mig(pool)) return;
  Cut& cut = pool.unit.cut;
  const Symbol profile = split_mig(labels.text("cloud_google_com_gke_gpu_partition_size")).profile;
  if (!cut.mig_stated || !profile.empty()) cut.mig = profile;
  cut.mig_stated = true;
  const std::string_view strategy = labels.text("cloud_google_com_gke_gpu_sharing_strategy");
  if (strategy.empty()) {
    cut.sharing_stated = cut.sharers != 0;
  } else {
    pool.sharing_inferred = false;
    cut.share(strategy == "mps" ? Sharing::mps : Sharing::replica,
              labels.count("cloud_google_com_gke_max_shared_clients_per_gpu").value_or(0));
  }
}

/// A machine type with whole cards may still present them as virtual GPUs, one for each card.
bool has_virtual_gpus(const Labels& labels, const Statement& provider, Symbol product) {
  const catalogue::Name name = product.empty() ? catalogue::Name() : catalogue::read_name(product.str());
  if (provider.is_guest || name.vgpu_gb != 0 || !name.mig.empty()) return true;
  return labels.text("nvidia_com_vgpu_present") == "true" && !catalogue::implied_by(provider.hint.str());
}

/// `gpu.count` counts slices under the `single` strategy, virtual GPUs in a guest, and else the cards of one model.
void add_counts(const Labels& labels, const Statement& provider, bool is_guest, Pool& pool) {
  if (const auto count = labels.count("nvidia_com_gpu_count"); count > 0) {
    // GKE slices cards without that strategy, and the label may then count cards or slices.
    const Cut& cut = pool.unit.cut;
    const bool of_parts = is_guest || (!cut.mig.empty() && (pool.devices || pool.capacity == *count * cut.sharers));
    if (is_guest) pool.devices = count;
    add_count(pool, {Symbol("label nvidia.com/gpu.count"), *count, !of_parts, of_parts});
  }
  for (CardCount count : provider.counts) {
    count.of_parts = is_guest && count.number.is_whole();
    add_count(pool, count);
  }
  if (!is_guest) return;
  pool.cards.reset();
  if (provider.is_guest) pool.devices = 1;
  if (!pool.devices && pool.capacity && pool.unit.cut.sharers != 0)
    pool.devices = *pool.capacity / pool.unit.cut.sharers;
  if (!pool.devices && pool.unit.cut.sharing == Sharing::vgpu) pool.devices = pool.capacity;
}

}  // namespace

void apply_nvidia(const Labels& labels, const Statement& provider, std::vector<Pool>& pools) {
  const auto any_offered = [&](const auto& test) {
    return std::ranges::any_of(pools, [&](const Pool& pool) { return is_offered(pool) && test(pool); });
  };
  const bool mixed = any_offered(is_mig);
  // Cards passed through to virtual machines keep whatever labels the node had before.
  const bool passed_through =
      any_offered([](const Pool& p) { return p.unit.vendor.str() == "10de" && !is_plain(p) && !is_mig(p); });
  if (passed_through && !any_offered(is_plain)) return;
  const bool is_described = !labels.first_of({"nvidia_com_gpu_count", "nvidia_com_gpu_product"}).empty() ||
                            !provider.counts.empty() || (!provider.vendor.empty() && !provider.product.empty());
  if (!is_described && std::ranges::none_of(pools, is_plain) && !mixed) return;

  pool_for(pools, plain_gpu);
  bool is_guest = false;
  for (Pool& pool : pools) {
    if (!is_plain(pool) && !is_mig(pool)) continue;
    std::string_view base = pool.unit.resource.str();
    const bool has_twin = !strip_suffix(base, ".shared") && any_offered([&](const Pool& other) {
      return is_renamed(other) && other.unit.resource.str() == std::string(base) + ".shared";
    });
    apply_discovery(labels, respell(base), has_twin, pool);
    apply_gke(labels, pool);
    if (pool.unit.product.empty()) pool.unit.product = provider.product;
    if (pool.memory_mib == 0 && !is_mig(pool)) pool.memory_mib = provider.memory_mib;
    if (mixed && !is_mig(pool)) pool.unit.cut.mig_stated = true;
    is_guest = is_guest || has_virtual_gpus(labels, provider, pool.unit.product);
    if (is_guest && pool.unit.cut.is_whole()) pool.unit.cut.share(Sharing::vgpu, 0);
  }
  // The requested MIG layout may not be in effect. But if a node has lost its other labels, it shows that the units may
  // not be whole cards.
  Cut& plain = pool_for(pools, plain_gpu).unit.cut;
  const bool wants_slices = !plain.mig_stated && !split_mig(labels.text("nvidia_com_mig_config")).profile.empty();
  const bool is_renamed_too = any_offered([](const Pool& p) { return is_plain(p) && is_renamed(p); });
  add_counts(labels, provider, is_guest, pool_for(pools, is_renamed_too ? "nvidia.com/gpu.shared" : plain_gpu));
  if (wants_slices) plain.mig = unsized_mig();
}

}  // namespace gpuacct::kubernetes
