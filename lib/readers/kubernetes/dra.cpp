#include "dra.h"

#include <algorithm>
#include <set>
#include <utility>

#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"
#include "vendor_labels.h"

namespace gpuacct::kubernetes {
namespace {

/// A taint with the effect `None` is only information, and keeps nothing off.
std::string taint_in(Value taint) {
  return taint["effect"].text().starts_with("No") && taint["effect"].text() != "None" ? taint["key"].scalar() : "";
}

std::optional<Device> read_device(Value item, const SliceObject& slice, Symbol node) {
  const Value fields = item["basic"].exists() ? item["basic"] : item;
  const auto attribute = [&](const std::string& name) {
    const Value bare = fields["attributes"][name];
    return (bare.exists() ? bare : fields["attributes"][slice.driver.str() + "/" + name])["string"].scalar();
  };
  const auto first_of = [&](std::initializer_list<const char*> names) {
    const auto* const name = std::ranges::find_if(names, [&](const char* each) { return !attribute(each).empty(); });
    return name == names.end() ? std::string() : attribute(*name);
  };
  const std::string type = attribute("type");
  if (type == "channel" || type == "imex-channel" || type == "daemon") return std::nullopt;
  const Symbol vendor = vendor_of_driver(slice.driver.str());
  Device device{.id = {slice.driver, slice.pool, Symbol(item["name"].scalar())}};
  device.node = fields["nodeName"].exists() ? Symbol(fields["nodeName"].scalar()) : node;
  device.unit = {.resource = slice.driver,
                 .product = Symbol(first_of({"productName", "model"})),
                 .hint = pci_id(vendor.str(), first_of({"pciId", "deviceID"})),
                 .vendor = vendor,
                 .cut = Cut::whole()};
  device.card = attribute(type == "mig" ? "parentUUID" : "uuid");
  device.address =
      lower(first_of({"parentPciAddr", "resource.kubernetes.io/pciBusID", "pciAddr", "pciAddress", "pcieBusID"}));
  if (type == "mig") device.unit.cut.mig = split_mig(attribute("profile")).profile;
  if (type == "mig" && device.unit.cut.mig.empty()) device.unit.cut.mig = unsized_mig();
  if (type == "amdgpu-partition") {
    const Symbol product = device.unit.product.empty() ? device.unit.hint : device.unit.product;
    const std::int64_t parts = amd_partitions(attribute("partitionProfile"), product.str());
    if (parts != 1) device.unit.cut.share(Sharing::replica, parts);
  }
  if (fields["allowMultipleAllocations"].is_true()) device.capacities = capacities_in(fields["capacity"]);
  for (const Value taint : fields["taints"].items()) device.taint = std::max(device.taint, taint_in(taint));
  const std::vector<Value> counters = fields["consumesCounters"].items();
  device.may_overlap = !counters.empty() && !device.unit.cut.is_whole();
  if (device.card.empty()) device.card = device.address;
  if (device.card.empty() && !counters.empty()) device.card = counters.front()["counterSet"].scalar();
  if (device.card.empty() && device.unit.cut.is_whole()) device.card = slice.pool.str() + "/" + device.id.name.str();
  return device;
}

/// Network cards name the GPUs that they serve (`gpudirect`, `closestGPU`), so only what a device says of itself
/// counts.
bool describes_gpu(Value item) {
  const Value fields = item["basic"].exists() ? item["basic"] : item;
  if (lower(item["name"].text()).starts_with("gpu")) return true;
  for (const auto& [key, value] : fields["attributes"].members()) {
    const std::string name = lower(contains(key, "/") ? after(key, "/") : key);
    const std::string text = lower(value["string"].text());
    if ((name == "type" || name == "devicetype") && (contains(text, "gpu") || text == "mig")) return true;
    if (name == "uuid" && (text.starts_with("gpu-") || text.starts_with("mig-"))) return true;
    if (name == "cudacomputecapability") return true;
    if (name != "productname" && name != "product" && name != "model") continue;
    const auto product = catalogue::read_name(text).product;
    if (product && catalogue::is_listed(*product)) return true;
  }
  return false;
}

void describe_unknown(Value devices, SliceObject& slice) {
  slice.is_unknown_driver = true;
  for (const Value item : devices.items()) {
    ++slice.unknown_devices;
    slice.looks_like_gpus = slice.looks_like_gpus || contains(lower(slice.driver.str()), "gpu") || describes_gpu(item);
  }
}

/// One card can have several UUIDs, as when it is also offered for passthrough, but it has one address.
void name_cards_by_address(std::map<DeviceId, Device>& devices) {
  std::map<std::pair<Symbol, std::string>, std::string> addresses;
  for (const auto& [id, device] : devices) {
    if (!device.address.empty()) addresses.try_emplace({device.node, device.card}, device.address);
  }
  std::map<std::pair<Symbol, std::string>, std::int64_t> parts;
  for (auto& [id, device] : devices) {
    if (const auto found = addresses.find({device.node, device.card}); found != addresses.end())
      device.card = found->second;
    if (device.unit.cut.sharers == 0 && !device.card.empty()) ++parts[{device.node, device.card}];
  }
  // Partitions that do not name their style are as many to a card as have its address.
  for (auto& [id, device] : devices) {
    const auto siblings = parts.find({device.node, device.card});
    if (device.unit.cut.sharers == 0 && siblings != parts.end() && siblings->second > 1)
      device.unit.cut.share(Sharing::replica, siblings->second);
  }
}

/// Some drivers list every slice that could be cut from a card, and not the card. This adds a device for such a card.
/// It is out of service if all its slices are.
void add_divided_cards(std::map<DeviceId, Device>& devices) {
  std::map<std::pair<Symbol, std::string>, Device> cards;
  for (const auto& [id, device] : devices) {
    if (!device.may_overlap) continue;
    Device& card = cards.try_emplace({device.node, device.card}, device).first->second;
    if (device.taint.empty()) card.taint.clear();
  }
  for (const auto& [id, device] : devices) {
    if (device.unit.cut.is_whole()) cards.erase({device.node, device.card});
  }
  for (auto& [name, card] : cards) {
    card.id.name = Symbol("card " + card.card);
    card.unit.cut = Cut::whole();
    card.is_always_divided = true;
    devices.emplace(card.id, card);
  }
}

void apply_rules(const std::vector<TaintRule>& rules, Device& device) {
  const auto fits = [](Symbol wanted, Symbol name) { return wanted.empty() || wanted == name; };
  for (const auto& [named, taint] : rules) {
    if (fits(named.driver, device.id.driver) && fits(named.pool, device.id.pool) && fits(named.name, device.id.name))
      device.taint = std::max(device.taint, taint);
  }
}

/// The counts of one vendor's cards in a node's labels.
std::vector<CardCount> counts_in(const std::vector<Pool>& pools, Symbol vendor) {
  std::vector<CardCount> counts;
  for (const Pool& pool : pools) {
    if (pool.unit.vendor != vendor) continue;
    std::ranges::copy_if(pool.counts, std::back_inserter(counts),
                         [](const CardCount& count) { return !count.of_parts; });
  }
  return counts;
}

/// Adds the devices of one vendor. The node's labels count the same cards, and a device plugin may offer them too.
void add_vendor_pools(Symbol vendor, const std::vector<const Device*>& devices, const std::set<DeviceId>& in_use,
                      Node& node) {
  std::map<Unit, std::int64_t> units;
  std::map<Unit, std::int64_t> out_of_service;
  std::map<Symbol, std::set<std::string>> cards_by_product;
  std::set<std::string> cards;
  for (const Device* device : devices) {
    ++units[device->unit];
    if (!device->taint.empty() && !in_use.contains(device->id)) ++out_of_service[device->unit];
    cards.insert(device->card);
    if (!device->card.empty()) cards_by_product[device->unit.product].insert(device->card);
  }
  const auto is_its = [&](const Pool& pool) { return pool.unit.vendor == vendor; };
  const bool plugin_too = std::ranges::any_of(node.pools, [&](const Pool& p) { return is_its(p) && p.capacity > 0; });
  std::vector<CardCount> counts = counts_in(node.pools, vendor);
  const CardCount listed{Symbol("ResourceSlices"), std::ssize(cards)};
  if (!cards.contains("")) counts.insert(counts.begin(), listed);
  if (plugin_too && !cards.contains("")) {
    const auto is_counted = [&](const Pool& pool) { return is_its(pool) && !pool.counts.empty(); };
    auto counted = std::ranges::find_if(node.pools, is_counted);
    if (counted == node.pools.end()) counted = std::ranges::find_if(node.pools, is_its);
    add_count(*counted, listed);
  }
  if (!plugin_too) std::erase_if(node.pools, is_its);
  if (!plugin_too && node.state.str() == "degraded") {
    node.state = Symbol("ready");
    node.reason.clear();
  }
  const bool has_one_product = cards_by_product.size() <= 1;
  for (const auto& [unit, count] : units) {
    Pool& pool = node.pools.emplace_back(Pool{.unit = unit, .capacity = count, .usable = count - out_of_service[unit]});
    pool.unit.overlay = unit.overlay || plugin_too;
    if (pool.unit.overlay) continue;
    if (!unit.cut.mig.empty()) pool.devices = count;
    if (const auto own = cards_by_product.extract(unit.product)) pool.cards = std::ssize(own.mapped());
    for (const CardCount& each : std::exchange(counts, {})) {
      if (has_one_product) add_count(pool, each);
      if (!has_one_product && each.number <= listed.number) pool.counts.push_back(each);
    }
  }
}

}  // namespace

Symbol vendor_of_driver(std::string_view driver) {
  return Symbol(driver == "gpu.nvidia.com"  ? "10de"
                : driver == "gpu.amd.com"   ? "1002"
                : driver == "gpu.intel.com" ? "8086"
                                            : "");
}

SliceObject read_slice(Value object) {
  const Value spec = object["spec"];
  SliceObject slice{.driver = Symbol(spec["driver"].scalar()),
                    .pool = Symbol(spec["pool"]["name"].scalar()),
                    .generation = spec["pool"]["generation"].integer().value_or(0),
                    .slices_in_pool = spec["pool"]["resourceSliceCount"].integer().value_or(0),
                    .node = Symbol(spec["nodeName"].scalar())};
  if (vendor_of_driver(slice.driver.str()).empty()) {
    describe_unknown(spec["devices"], slice);
    return slice;
  }
  const Symbol node = slice.node.empty() ? slice.pool : slice.node;
  for (const Value item : spec["devices"].items()) {
    if (auto device = read_device(item, slice, node)) slice.devices.push_back(std::move(*device));
  }
  return slice;
}

TaintRule read_taint_rule(Value object) {
  const Value named = object["spec"]["deviceSelector"];
  // A rule without a selector names no device.
  return {{Symbol(named["driver"].scalar()), Symbol(named["pool"].scalar()), Symbol(named["device"].scalar())},
          named.exists() ? taint_in(object["spec"]["taint"]) : ""};
}

std::map<DeviceId, Device> current_devices(const std::vector<const SliceObject*>& slices,
                                           const std::vector<TaintRule>& rules, Notes& notes) {
  std::map<std::pair<Symbol, Symbol>, std::vector<const SliceObject*>> pools;
  for (const SliceObject* slice : slices) {
    if (slice->is_unknown_driver) continue;
    auto& newest = pools[{slice->driver, slice->pool}];
    if (!newest.empty() && newest.front()->generation < slice->generation) newest.clear();
    if (newest.empty() || newest.front()->generation == slice->generation) newest.push_back(slice);
  }
  std::map<DeviceId, Device> devices;
  for (const auto& [key, newest] : pools) {
    if (std::ssize(newest) < newest.front()->slices_in_pool) {
      notes.incomplete(
          {"missing-resource-slices", key.second},
          "the DRA pool {} has {} ResourceSlices and the input holds {}; save 'oc get resourceslices -o json' again",
          key.second.str(), newest.front()->slices_in_pool, newest.size());
    }
    for (const SliceObject* slice : newest) {
      for (const Device& device : slice->devices) apply_rules(rules, devices.emplace(device.id, device).first->second);
    }
  }
  name_cards_by_address(devices);
  add_divided_cards(devices);
  std::set<std::pair<Symbol, std::string>> whole_cards;
  for (auto& [id, device] : devices) {
    if (device.unit.cut.is_whole()) device.unit.overlay = !whole_cards.emplace(device.node, device.card).second;
  }
  for (auto& [id, device] : devices) {
    Unit& unit = device.unit;
    if (!unit.cut.is_whole()) unit.overlay = whole_cards.contains({device.node, device.card});
    const std::string parts = unit.cut.sharers > 1 ? fmt::format("/{}", unit.cut.sharers) : "";
    unit.type = Symbol(fmt::format("{} {}{} {}", unit.product.str(), unit.cut.profile().str(), parts, unit.overlay));
  }
  return devices;
}

void add_device_pools(const std::vector<const Device*>& devices, const std::set<DeviceId>& in_use, Node& node) {
  std::map<Symbol, std::vector<const Device*>> by_vendor;
  for (const Device* device : devices) by_vendor[device->unit.vendor].push_back(device);
  for (const auto& [vendor, own] : by_vendor) add_vendor_pools(vendor, own, in_use, node);
  const auto tainted = std::ranges::find_if(devices, [](const Device* device) { return !device->taint.empty(); });
  if (tainted == devices.end() || !node.available) return;
  node.state = Symbol("degraded");
  node.reason = fmt::format("its device {} has the taint {}", (*tainted)->id.name.str(), (*tainted)->taint);
}

}  // namespace gpuacct::kubernetes
