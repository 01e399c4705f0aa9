#include <array>

#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"
#include "resources.h"
#include "vendor_labels.h"

namespace gpuacct::kubernetes {
namespace {

/// The keys of one provider's labels.
struct Provider {
  std::string product;
  std::string count;
  std::string maker;
  std::string memory;
  Symbol witness;

  explicit Provider(std::string_view product_key, std::string_view count_key = "", std::string_view maker_key = "",
                    std::string_view memory_key = "")
      : product(respell(product_key)),
        count(respell(count_key)),
        maker(respell(maker_key)),
        memory(respell(memory_key)),
        witness("label " + std::string(count_key)) {}
};

/// The first provider whose labels name a product is used. SkyPilot's names are the least exact, so it comes last.
const auto& providers() {
  static const std::array all{
      Provider("cloud.google.com/gke-accelerator", "cloud.google.com/gke-accelerator-count"),
      Provider("karpenter.k8s.aws/instance-gpu-name", "karpenter.k8s.aws/instance-gpu-count",
               "karpenter.k8s.aws/instance-gpu-manufacturer"),
      Provider("eks.amazonaws.com/instance-gpu-name", "eks.amazonaws.com/instance-gpu-count",
               "eks.amazonaws.com/instance-gpu-manufacturer"),
      Provider("karpenter.azure.com/sku-gpu-name", "karpenter.azure.com/sku-gpu-count",
               "karpenter.azure.com/sku-gpu-manufacturer"),
      Provider("k8s.amazonaws.com/accelerator"),
      Provider("gpu.nvidia.com/class", "gpu.nvidia.com/count", "gpu.coreweave.cloud/vendor", "gpu.nvidia.com/vram"),
      Provider("gpu.nvidia.com/model"),
      Provider("aliyun.accelerator/nvidia_name", "aliyun.accelerator/nvidia_count", "",
               "aliyun.accelerator/nvidia_mem"),
      Provider("skypilot.co/accelerator")};
  return all;
}

Symbol vendor_named(std::string_view maker) {
  const std::string name = lower(maker);
  return Symbol(name == "nvidia" ? "10de" : name == "amd" ? "1002" : name == "intel" ? "8086" : name);
}

void add_provider(const Labels& labels, const Provider& provider, Statement& said) {
  const std::string_view name = labels.text(provider.product);
  const auto count = to_integer(labels.text(provider.count));
  if (name.empty() && count.value_or(0) == 0) return;
  if (said.product.empty()) said.product = Symbol(name);
  if (said.vendor.empty()) said.vendor = vendor_named(labels.text(provider.maker));
  if (said.memory_mib == 0) said.memory_mib = mib_in(labels.text(provider.memory));
  if (count > 0) said.counts.push_back({provider.witness, count.value_or(0)});
  // EC2 reports a GPU count of 0 for a part of a card.
  said.is_guest = said.is_guest || count == 0;
}

}  // namespace

Statement read_provider(const Labels& labels) {
  Statement said{.hint =
                     Symbol(labels.first_of({"node_kubernetes_io_instance_type", "beta_kubernetes_io_instance_type"}))};
  for (const Provider& provider : providers()) add_provider(labels, provider, said);
  if (said.vendor.empty() && !said.product.empty()) {
    if (const auto product = catalogue::read_name(said.product.str()).product)
      said.vendor = catalogue::vendor_of(*product);
  }
  const auto implied = said.hint.empty() ? std::nullopt : catalogue::implied_by(said.hint.str());
  if (!implied) return said;
  said.vendor = catalogue::vendor_of(implied->product);
  said.is_guest = implied->partial;
  if (implied->cards) said.counts.push_back({Symbol("instance type"), *implied->cards});
  return said;
}

}  // namespace gpuacct::kubernetes
