#include "resources.h"

#include <algorithm>

#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"

namespace gpuacct::kubernetes {
namespace {

using Kind = Resource::Kind;

Resource gpu(std::string_view name, std::string_view vendor, Cut cut = {}, std::string_view product = "") {
  return {Kind::gpu, {.resource = Symbol(name), .product = Symbol(product), .vendor = Symbol(vendor), .cut = cut}};
}

const std::map<std::string, Resource, std::less<>>& listed() {
  static const auto all = [] {
    std::map<std::string, Resource, std::less<>> map;
    for (const auto& [name, vendor] : {std::pair{"nvidia.com/gpu", "10de"},
                                       {"amd.com/gpu", "1002"},
                                       {"gpu.intel.com/i915", "8086"},
                                       {"gpu.intel.com/xe", "8086"},
                                       {"habana.ai/gaudi", "1da3"}}) {
      map[respell(name)] = gpu(name, vendor);
    }
    map["nvidia_com_gpu_shared"] = gpu("nvidia.com/gpu.shared", "10de", {.sharing = Sharing::replica, .sharers = 0});
    for (const std::string vendor : {"nvidia_com_", "amd_com_"}) {
      map[vendor + "gpumem"] = {Kind::memory_mib};
      map[vendor + "gpumem_percentage"] = {Kind::memory_percent};
      map[vendor + "gpucores"] = {Kind::cores_percent};
    }
    for (const char* name :
         {"nvidia.com/priority", "nvidia.com/hostdev", "gpu.intel.com/monitoring", "gpu.intel.com/i915_monitoring",
          "gpu.intel.com/xe_monitoring", "gpu.intel.com/millicores", "gpu.intel.com/tiles", "gpu.intel.com/memory.max",
          "aliyun.com/gpu-mem", "volcano.sh/gpu-memory", "tencent.com/vcuda-core", "tencent.com/vcuda-memory"}) {
      map[respell(name)] = {Kind::other};
    }
    return map;
  }();
  return all;
}

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(text, part); });
}

/// `mig-1g.5gb`, or a card for virtual machines, which is named after its PCI device: `GP102GL_Tesla_P40`.
std::optional<Resource> classify_nvidia(std::string_view device) {
  const std::string key = lower(respell(device));
  if (has_any(key, {"nvswitch", "audio", "usb", "rdma", "mlnx", "connectx", "sriov", "roce"})) return Resource();
  std::string_view name = device;
  const bool shared = strip_suffix(name, ".shared") || strip_suffix(name, "_shared");
  const catalogue::Name parts = catalogue::read_name(name);
  Cut cut{.mig = parts.mig, .mig_stated = parts.mig != unsized_mig()};
  if (shared) cut.share(Sharing::replica, 0);
  if (!parts.product && !parts.mig.empty()) {
    return gpu("nvidia.com/mig-" + replace_all(parts.mig.str(), "+", ".") + (shared ? ".shared" : ""), "10de", cut);
  }
  const bool has_chip_code = key.size() > 6 && is_letter(key[0]) && is_letter(key[1]) && all_digits(key.substr(2, 3)) &&
                             contains("gta", key.substr(0, 1)) && !is_digit(key[5]) && contains(key, "_");
  if (!parts.product || !(has_chip_code || catalogue::is_listed(*parts.product))) return std::nullopt;
  if (key.starts_with("grid_") && parts.vgpu_gb == 0) cut.share(Sharing::vgpu, 0);
  cut.sharing_stated = cut.sharing == Sharing::none;
  return gpu("nvidia.com/" + respell(device), "10de", cut, name);
}

}  // namespace

std::string respell(std::string_view name) {
  std::string plain(name);
  std::ranges::replace_if(plain, [](char c) { return !is_letter(c) && !is_digit(c); }, '_');
  return plain;
}

Resource classify(std::string_view name) {
  if (name == "cpu" || name == "memory") return {};
  const std::string key = respell(name);
  if (const auto found = listed().find(key); found != listed().end()) return found->second;
  constexpr std::string_view nvidia = "nvidia_com_";
  if (key.starts_with(nvidia))
    return classify_nvidia(name.substr(nvidia.size())).value_or(Resource{Kind::unrecognised});
  if (std::string_view style = key;
      strip_prefix(style, "amd_com_") && style.size() > 1 && style.substr(1).starts_with("px_nps")) {
    Resource partition = gpu("amd.com/" + std::string(style), "1002", Cut::whole());
    if (!style.starts_with("spx")) partition.unit.cut.share(Sharing::replica, 0);
    return partition;
  }
  return {has_any(lower(key), {"gpu", "habana_ai_"}) ? Kind::unrecognised : Kind::other};
}

void Ask::add(const Resource& resource, const Fraction& amount) {
  if (amount.is_zero() || resource.kind == Kind::other || resource.kind == Kind::unrecognised) return;
  (resource.kind == Kind::gpu ? units_[resource.unit] : parts_[resource.kind]) += amount;
}

std::optional<Portion> Ask::portion() const {
  if (parts_.empty()) return std::nullopt;
  const auto part = [&](Kind kind) { return parts_.contains(kind) ? parts_.at(kind) : Fraction(); };
  if (part(Kind::memory_mib).is_zero() && part(Kind::memory_percent).is_zero()) return Portion{.of_card = 1};
  const Fraction percent = part(Kind::memory_mib).is_zero() ? part(Kind::memory_percent) : 0;
  return Portion{std::max(part(Kind::cores_percent), percent) / 100, part(Kind::memory_mib).to_integer()};
}

}  // namespace gpuacct::kubernetes
