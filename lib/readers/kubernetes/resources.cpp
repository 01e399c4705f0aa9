#include "resources.h"

#include <algorithm>

#include "dra.h"
#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"
#include "layers.h"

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
    // A pod may ask for the devices of a DRA class as it would for a device plugin's.
    for (const char* driver : {"gpu.nvidia.com", "gpu.amd.com", "gpu.intel.com"})
      map[respell(fmt::format("deviceclass.resource.kubernetes.io/{}", driver))] =
          gpu(driver, vendor_of_driver(driver).str());
    for (const Layer& layer : layers()) {
      for (const auto& [name, resource] : layer.resources) map[respell(name)] = resource;
    }
    for (const char* name : {"nvidia.com/hostdev", "gpu.intel.com/monitoring", "gpu.intel.com/i915_monitoring",
                             "gpu.intel.com/xe_monitoring", "gpu.intel.com/millicores", "gpu.intel.com/tiles",
                             "gpu.intel.com/memory.max"}) {
      map[respell(name)] = {Kind::other};
    }
    return map;
  }();
  return all;
}

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(text, part); });
}

/// True if a word of the name, without any number at its end, is in `wanted`.
bool has_word(std::string_view name, std::initializer_list<std::string_view> wanted) {
  const std::string key = lower(respell(name));
  return std::ranges::any_of(split(key, '_'), [&](std::string_view word) {
    return std::ranges::count(wanted, word.substr(0, word.find_last_not_of("0123456789") + 1)) > 0;
  });
}

/// Sites name their pools of network devices freely, often after the GPUs that they serve, and NVIDIA's network
/// operator puts them under nvidia.com.
bool is_network_device(std::string_view name) {
  const std::string key = lower(name);
  return has_any(key, {"rdma", "mlnx", "mellanox", "connectx", "sriov", "roce", "network", "infiniband", "hostdev",
                       "bluefield", "resib", "gpudirect"}) ||
         has_word(name, {"ib", "ibs", "ibp", "nic", "nics", "net", "eth", "ens", "rail", "dpu", "bf", "cx", "mlx"});
}

bool is_other_accelerator(std::string_view name) {
  return has_any(lower(name), {"neuron", "habana", "gaudi", "ascend", "fpga", "xilinx", "tenstorrent", "spyre"}) ||
         has_word(name, {"tpu", "tpus", "npu", "mlu", "vmlu", "ipu", "xpu", "gcu", "qaic"});
}

bool looks_like_gpu(std::string_view name) {
  const std::string key = lower(respell(name));
  const bool ends_in_model = catalogue::is_plain_name(name.substr(name.rfind('/') + 1)) ||
                             catalogue::is_plain_name(std::string_view(key).substr(key.rfind('_') + 1));
  return (ends_in_model || has_any(key, {"gpu", "cuda", "radeon", "vram"}) ||
          has_word(name, {"dcu", "dcunum", "mig"})) &&
         !is_network_device(name);
}

/// `mig-1g.5gb`, or a card for virtual machines, which is named after its PCI device: `GP102GL_Tesla_P40`.
std::optional<Resource> classify_nvidia(std::string_view device) {
  const std::string key = lower(respell(device));
  if (has_any(key, {"nvswitch", "audio", "usb"}) || is_network_device(device)) return Resource();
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
  if (key.starts_with("grid_") && parts.vgpu_gb == 0 && parts.mig.empty()) cut.share(Sharing::vgpu, 0);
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
  return {looks_like_gpu(name) ? Kind::unrecognised : Kind::other};
}

std::optional<Witness> witness_of_resource(std::string_view name) {
  const Kind kind = classify(name).kind;
  if (kind == Kind::unrecognised) return Witness{.kind = Witness::Kind::unread, .subject = Symbol(name)};
  if (kind != Kind::other || !is_other_accelerator(name)) return std::nullopt;
  return Witness{.kind = Witness::Kind::accelerator, .subject = Symbol(name)};
}

bool measures_part_of_card(std::string_view name) {
  return has_any(lower(name), {"mem", "core", "milli", "ratio", "percent", "share", "vgpu", "vram"});
}

bool may_be_any_device(std::string_view name) {
  const std::string key = respell(name);
  const bool has_domain = has_any(key, {"_com_", "_io_", "_org_", "_ai_", "_sh_", "_edu_"}) || contains(name, "/");
  return has_domain && !listed().contains(key) && classify(name).kind == Kind::other && !is_network_device(name) &&
         !is_other_accelerator(name) &&
         !has_any(lower(key), {"kubevirt", "kubernetes", "openshift", "vpc_amazonaws", "gke_io", "fuse", "sgx",
                               "nvswitch", "audio", "usb", "cpu", "mem"});
}

std::optional<Witness> machine_witness(Symbol node, std::string_view provider_id) {
  // gce://PROJECT/ZONE/INSTANCE, and openstack://REGION/UUID, in which the region may be empty.
  const bool is_google = strip_prefix(provider_id, "gce://");
  if (!is_google && !strip_prefix(provider_id, "openstack://")) return std::nullopt;
  return Witness{.kind = Witness::Kind::machine,
                 .subject = Symbol(provider_id.substr(provider_id.rfind('/') + 1)),
                 .source = Symbol("providerID"),
                 .project = Symbol(is_google ? before(provider_id, "/") : ""),
                 .nodes = node};
}

void Ask::add(const Resource& resource, const Fraction& amount) {
  if (amount.is_zero() || resource.kind == Kind::other || resource.kind == Kind::unrecognised) return;
  (resource.kind == Kind::gpu ? units_[resource.unit] : parts_[resource.kind]) += amount;
  is_chosen_ = is_chosen_ || resource.is_chosen;
}

std::optional<Portion> Ask::portion() const {
  if (parts_.empty() && !is_chosen_) return std::nullopt;
  const auto part = [&](Kind kind) { return parts_.contains(kind) ? parts_.at(kind) : Fraction(); };
  if (part(Kind::memory_mib).is_zero() && part(Kind::memory_percent).is_zero()) return Portion{.of_card = 1};
  const Fraction percent = part(Kind::memory_mib).is_zero() ? part(Kind::memory_percent) : 0;
  return Portion{std::max(part(Kind::cores_percent), percent) / 100, part(Kind::memory_mib).to_integer()};
}

}  // namespace gpuacct::kubernetes
