#include <algorithm>
#include <array>
#include <map>

#include "gpuacct/base/text.h"
#include "vendor_labels.h"

namespace gpuacct::kubernetes {
namespace {

/// What Node Feature Discovery saw on the PCI bus. Its counts include a card's SR-IOV functions as well as the card.
struct Bus {
  std::vector<Symbol> ids;
  std::map<std::string_view, std::int64_t> by_class;
  std::int64_t functions = 0;
  std::string_view witness = "label gpu.intel.com/device-id";
};

/// `device-id.CLASS-ID.count` counts all the functions of a PCI class under the id of the first. `device.count` leaves
/// out integrated GPUs.
Bus read_bus(const Labels& labels) {
  Bus bus;
  for (auto [key, value] : labels.under("gpu_intel_com_device_id_")) {
    if (strip_suffix(key, "_count")) {
      bus.functions += bus.by_class[before(key, "_")] = to_integer(value).value_or(0);
    } else if (!strip_suffix(key, "_present")) {
      continue;
    }
    const Symbol id = pci_id("8086", after(key, "_"));
    if (bus.ids.empty() || bus.ids.back() != id) bus.ids.push_back(id);
  }
  if (bus.functions > 0) return bus;
  bus.functions = labels.count("gpu_intel_com_device_count").value_or(0);
  bus.witness = "label gpu.intel.com/device.count";
  return bus;
}

/// True for the integrated graphics of processors with SR-IOV, from Tiger Lake on. A machine has at most one.
bool is_integrated(Symbol id) {
  constexpr std::array families{"8086:9a", "8086:46", "8086:a7", "8086:7d", "8086:64", "8086:b0"};
  return std::ranges::any_of(families, [&](const char* family) { return id.str().starts_with(family); });
}

/// Node Feature Discovery labels the devices that can have SR-IOV, if it labels devices at all.
bool may_have_sriov(const Labels& labels) {
  bool is_labelled = false;
  for (const auto& [key, value] : labels.under("feature_node_kubernetes_io_pci_")) {
    if (key.ends_with("8086_sriov_capable")) return true;
    is_labelled = is_labelled || key.ends_with("8086_present");
  }
  return !is_labelled;
}

/// With SR-IOV the plugin offers a card's virtual functions and not the card. So PCI functions that are not offered are
/// either the physical cards, or cards that the node has lost. Returns their number if they can be the physical cards,
/// else 0.
std::int64_t cards_if_sriov(const Labels& labels, const Bus& bus, std::int64_t offered) {
  const auto is_all_offered = [&](const auto& of_class) { return of_class.second == offered; };
  if (offered == 0 || offered >= bus.functions || !may_have_sriov(labels)) return 0;
  // The other class is the processor's graphics, left without a driver.
  if (std::ranges::any_of(bus.by_class, is_all_offered)) return 0;
  const std::int64_t rest = bus.functions - offered;
  return rest < offered ? rest : 1;
}

}  // namespace

Statement read_intel(const Labels& labels, const std::vector<Pool>& pools) {
  Statement said{.vendor = Symbol("8086")};
  const Bus bus = read_bus(labels);
  // The device plugin offers every model under one resource, so one name would be wrong for some of the units.
  if (bus.ids.size() <= 1) said.product = Symbol(labels.text("gpu_intel_com_product"));
  if (bus.ids.size() == 1) said.hint = bus.ids.front();
  said.may_be_integrated = labels.first_of({"gpu_intel_com_product", "gpu_intel_com_device_count"}).empty();
  if (bus.functions > 1 && is_integrated(said.hint)) {
    said.counts.push_back({Symbol(bus.witness), 1});
    return said;
  }

  // `cards` lists the devices that the plugin offers, as in `card0.card1`. A long list is cut, at 62 or 63 characters.
  constexpr std::size_t longest_whole = 61;
  const std::string_view listed = labels.text("gpu_intel_com_cards");
  std::int64_t offered = 0;
  if (!listed.empty() && listed.size() <= longest_whole) {
    offered = std::ssize(split(listed, '.'));
    said.counts.push_back({Symbol("label gpu.intel.com/cards"), offered});
  } else if (bus.functions > 0) {
    for (const Pool& pool : pools) offered += pool.unit.vendor == said.vendor ? pool.capacity.value_or(0) : 0;
    said.counts.push_back({Symbol(bus.witness), bus.functions});
  }
  if (const std::int64_t cards = cards_if_sriov(labels, bus, offered); cards > 0)
    said.counts.push_back({Symbol("PCI count without SR-IOV functions"), cards});
  return said;
}

}  // namespace gpuacct::kubernetes
