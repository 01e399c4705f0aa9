#include "labels.h"

#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "resources.h"

namespace gpuacct::kubernetes {
namespace {

/// No server holds more cards than this, so more units are parts of cards.
constexpr std::int64_t most_cards = 16;
/// What HAMi multiplies a node's capacity by, unless it is told otherwise. The labels do not show it.
constexpr std::int64_t hami_splits = 10;

constexpr std::string_view plain_gpu = "nvidia.com/gpu";

Pool* find_pool(std::vector<Pool>& pools, std::string_view resource) {
  const auto pool = std::ranges::find(pools, Symbol(resource), [](const Pool& p) { return p.unit.resource; });
  return pool == pools.end() ? nullptr : &*pool;
}

Pool& pool_for(std::vector<Pool>& pools, std::string_view resource) {
  Pool* const pool = find_pool(pools, resource);
  return pool != nullptr ? *pool : pools.emplace_back(Pool{.unit = classify(resource).unit});
}

bool is_offered(const Pool& pool) { return pool.capacity.value_or(1) > 0; }
bool is_mig(const Pool& pool) { return pool.unit.resource.str().starts_with("nvidia.com/mig-"); }
bool is_renamed(const Pool& pool) { return pool.unit.resource.str().ends_with(".shared"); }
bool is_plain(const Pool& pool) { return pool.unit.resource.str().starts_with(plain_gpu); }

/// The units to a card, if the capacity is a multiple of the cards; else 0.
std::int64_t ratio(const Pool& pool, std::optional<std::int64_t> cards) {
  return cards > 0 && pool.capacity > cards && *pool.capacity % *cards == 0 ? *pool.capacity / *cards : 0;
}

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

  Cut& cut = pool.unit.cut;
  if (!is_mig(pool) && !label.empty()) {
    cut.mig = invalid ? unsized_mig() : name.profile;
    cut.mig_stated = true;
  }
  if (invalid) pool.usable = 0;
  const auto count = labels.count(prefix + "_count");
  if (!cut.mig.empty() && !invalid && !has_renamed_twin) pool.devices = count;
  // The labels give no ratio under `mixed`, where gpu.count takes in the cards that are split.
  const bool implied = !replicas && !has_renamed_twin && ratio(pool, count) > 1;
  if (is_renamed(pool) || suffixed || (replicas > 1 && !has_renamed_twin) || implied) {
    const Sharing how = labels.text(prefix + "_sharing_strategy") == "mps" ? Sharing::mps : Sharing::replica;
    cut.share(how, replicas > 1 ? *replicas : ratio(pool, count));
    pool.sharing_inferred =
        implied && !suffixed && !is_renamed(pool) && labels.text(prefix + "_sharing_strategy").empty();
  } else if (!label.empty()) {
    cut.sharing_stated = true;
  }
}

/// GKE and EKS name the accelerator themselves, and GKE also says how it is divided.
void apply_cloud(const Labels& labels, Pool& pool) {
  if (pool.unit.product.empty()) {
    pool.unit.product = Symbol(labels.first_of(
        {"cloud_google_com_gke_accelerator", "karpenter_k8s_aws_instance_gpu_name", "k8s_amazonaws_com_accelerator"}));
  }
  Cut& cut = pool.unit.cut;
  if (labels.text("cloud_google_com_gke_accelerator").empty() || is_mig(pool)) return;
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

/// More whole cards than the labels count: they are shared after all, or of a second model that has no labels.
void explain_surplus(std::vector<Pool>& pools) {
  Pool& pool = pool_for(pools, plain_gpu);
  if (!pool.unit.cut.is_whole() || !pool.unit.cut.sharing_stated || pool.cards <= 0 || pool.capacity <= pool.cards)
    return;
  if (pool.capacity > most_cards || ratio(pool, pool.cards) >= hami_splits) {
    pool.unit.cut.share(Sharing::replica, ratio(pool, pool.cards));
    pool.sharing_inferred = true;
    return;
  }
  const std::int64_t labelled = pool.cards.value_or(0);
  Pool others{.unit = classify(plain_gpu).unit,
              .capacity = pool.capacity.value_or(0) - labelled,
              .usable = std::max<std::int64_t>(0, pool.usable - labelled)};
  others.unit.cut = Cut::whole();
  pool.capacity = labelled;
  pool.usable -= others.usable;
  pools.push_back(others);
}

void apply_nvidia(const Labels& labels, std::vector<Pool>& pools) {
  const auto any_offered = [&](const auto& test) {
    return std::ranges::any_of(pools, [&](const Pool& pool) { return is_offered(pool) && test(pool); });
  };
  const bool mixed = any_offered(is_mig);
  // Cards passed through to virtual machines keep whatever labels the node had before.
  const bool passed_through =
      any_offered([](const Pool& p) { return p.unit.vendor.str() == "10de" && !is_plain(p) && !is_mig(p); });
  auto cards = labels.count("nvidia_com_gpu_count");
  const bool karpenter = lower(labels.text("karpenter_k8s_aws_instance_gpu_manufacturer")) != "amd";
  const auto instance_cards = karpenter ? labels.count("karpenter_k8s_aws_instance_gpu_count") : std::nullopt;
  if (passed_through && !any_offered(is_plain)) return;
  if (!cards && !instance_cards && std::ranges::none_of(pools, is_plain) && !mixed) return;

  pool_for(pools, plain_gpu);
  for (Pool& pool : pools) {
    if (!is_plain(pool) && !is_mig(pool)) continue;
    std::string_view base = pool.unit.resource.str();
    const Pool* const twin = strip_suffix(base, ".shared") ? nullptr : find_pool(pools, std::string(base) + ".shared");
    apply_discovery(labels, respell(base), twin != nullptr && is_offered(*twin), pool);
    apply_cloud(labels, pool);
    if (mixed && !is_mig(pool)) pool.unit.cut.mig_stated = true;
    if (labels.text("nvidia_com_vgpu_present") == "true" && pool.unit.cut.is_whole())
      pool.unit.cut.share(Sharing::vgpu, 0);
  }
  Pool& plain = pool_for(pools, plain_gpu);
  if (!plain.unit.cut.mig.empty()) cards.reset();  // Under `single` the label counts slices.
  if (plain.unit.cut.sharing != Sharing::vgpu) plain.cards = cards ? cards : instance_cards;
  // The wanted layout is not inventory, but on a node that lost its other labels it warns against whole cards.
  const std::string_view wanted = labels.text("nvidia_com_mig_config");
  if (!plain.unit.cut.mig_stated && !split_mig(wanted).profile.empty()) plain.unit.cut.mig = unsized_mig();
  explain_surplus(pools);
}

/// AMD's labeller writes each fact as a value, or, in its older form, as the last part of a key.
std::string_view amd_label(const Labels& labels, const std::string& name) {
  const std::string older = "beta_amd_com_gpu_" + name;
  if (const std::string_view value = labels.first_of({"amd_com_gpu_" + name, older}); !value.empty()) return value;
  const auto key = labels.all().lower_bound(older + "_");
  return key != labels.all().end() && key->first.starts_with(older) ? after(key->first, older + "_") : "";
}

void apply_amd(const Labels& labels, Pool& pool) {
  pool.unit.product = Symbol(amd_label(labels, "product_name"));
  const std::string_view device = amd_label(labels, "device_id");
  if (!device.empty()) pool.unit.hint = Symbol("1002:" + std::string(device.substr(device.starts_with("0x") ? 2 : 0)));
  const std::string style =
      lower(pool.unit.resource.str() == "amd.com/gpu" ? labels.text("amd_com_compute_memory_partition")
                                                      : after(pool.unit.resource.str(), "/"));
  const std::map<std::string_view, std::int64_t> parts{
      {"spx", 1}, {"dpx", 2}, {"tpx", 3}, {"qpx", 4}, {"cpx", contains(pool.unit.product.str(), "MI300A") ? 6 : 8}};
  if (const auto found = parts.find(before(style, "_")); found != parts.end()) {
    pool.unit.cut = Cut::whole();
    if (found->second > 1) pool.unit.cut.share(Sharing::replica, found->second);
  }
  if (pool.capacity == 0 && pool.unit.cut.is_whole())
    pool.cards = labels.count("beta_amd_com_gpu_device_id_" + std::string(device));
}

void apply_intel(const Labels& labels, Pool& pool) {
  pool.unit.product = Symbol(labels.text("gpu_intel_com_product"));
  pool.cards = labels.count("gpu_intel_com_device_count");
}

}  // namespace

void Labels::set(std::string_view key, std::string_view value) {
  const auto has = [&](std::string_view part) { return contains(key, part); };
  if (has("nvidia") || has("gpu") || has("amd") || has("accelerator") || has("instance") || has("pci")) {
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

void apply_labels(const Labels& labels, std::vector<Pool>& pools) {
  apply_nvidia(labels, pools);
  const auto has_vendor = [&](std::string_view vendor) {
    return std::ranges::any_of(pools,
                               [&](const Pool& pool) { return pool.unit.vendor.str() == vendor && is_offered(pool); });
  };
  const bool amd_offered = has_vendor("1002");
  const bool intel_offered = has_vendor("8086");
  if (!amd_offered && !amd_label(labels, "device_id").empty()) pool_for(pools, "amd.com/gpu").capacity = 0;
  if (!intel_offered && labels.count("gpu_intel_com_device_count")) pool_for(pools, "gpu.intel.com/i915").capacity = 0;
  for (Pool& pool : pools) {
    const std::string& vendor = pool.unit.vendor.str();
    pool.unit.hint = Symbol(labels.first_of({"node_kubernetes_io_instance_type", "beta_kubernetes_io_instance_type"}));
    if (vendor == "1002" && (is_offered(pool) || !amd_offered)) apply_amd(labels, pool);
    if (vendor == "8086" && (is_offered(pool) || (!intel_offered && pool.unit.resource.str().ends_with("i915")))) {
      apply_intel(labels, pool);
    }
    Cut& cut = pool.unit.cut;
    // A product's name without a suffix does not outweigh a capacity that no server has and no label counts.
    const bool is_vouched_for = cut.is_settled() && (!is_plain(pool) || pool.cards >= pool.capacity);
    if (pool.capacity <= most_cards || !cut.is_whole() || is_vouched_for) continue;
    if (vendor == "10de" && !cut.mig_stated) {
      cut.mig = unsized_mig();
    } else {
      cut.share(Sharing::replica, 0);
    }
  }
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
                         "amd_com_gpu_product_name", "gpu_intel_com_product"})
              .empty();
}

}  // namespace gpuacct::kubernetes
