#pragma once

#include <compare>
#include <map>
#include <string>
#include <vector>

#include <set>
#include "gpuacct/base/notes.h"
#include "gpuacct/input/json.h"
#include "gpuacct/model/node.h"

/// Dynamic Resource Allocation: GPUs that are in no node's capacity and no container's requests.
namespace gpuacct::kubernetes {

struct DeviceId {
  Symbol driver;
  Symbol pool;
  Symbol name;

  friend auto operator<=>(const DeviceId&, const DeviceId&) = default;
};

/// Empty for a driver that is not a GPU's, such as compute-domain.nvidia.com.
Symbol vendor_of_driver(std::string_view driver);

/// By their names, without the driver's domain.
using Capacities = std::map<std::string, Fraction>;
Capacities capacities_in(Value map);

struct Device {
  DeviceId id;
  Symbol node;
  Unit unit;
  /// Identifies the card that this device is, or is a part of: its PCI address, or else its UUID.
  std::string card;
  std::string address;       ///< The card's PCI address, if the device gives it.
  Capacities capacities;     ///< Set only for a device that several claims may share.
  std::string taint;         ///< Why it is out of service; empty if it is not.
  bool may_overlap = false;  ///< It is one possible slice of its card, and may overlap others.
  /// It stands for a card that is not listed itself, and is offered only as such slices.
  bool is_always_divided = false;
};

struct SliceObject {
  Symbol driver;
  Symbol pool;
  std::int64_t generation = 0;
  std::int64_t slices_in_pool = 0;
  Symbol node;  ///< Empty if its devices are not those of one node.
  std::vector<Device> devices;

  /// gpuacct does not know its driver as a GPU driver, so `devices` is empty.
  bool is_unknown_driver = false;
  std::int64_t unknown_devices = 0;  ///< How many devices such a slice lists.
  bool looks_like_gpus = false;      ///< The name of such a driver, or what its devices say, suggests GPUs.
};
SliceObject read_slice(Value object);

/// An administrator's taint on the devices that it names. A part that is empty names any.
struct TaintRule {
  DeviceId devices;
  std::string taint;  ///< Empty if it does not keep claims off the device.
};
TaintRule read_taint_rule(Value object);

struct Grant {
  DeviceId device;
  Capacities consumed;

  /// The largest part that it consumes of any capacity. Nothing unless the device is handed out in parts.
  [[nodiscard]] std::optional<Fraction> part_of(const Device& whole) const;
};

/// A ResourceClaim, or a template for some.
struct ClaimObject {
  std::vector<Claim> asks;                                   ///< The GPUs that it waits for.
  std::vector<Grant> grants;                                 ///< Those allocated to it.
  std::vector<std::pair<std::string, std::string>> holders;  ///< Names and uids of the pods that it is reserved for.
  bool is_of_group = false;                                  ///< It is reserved for something else, such as a PodGroup.
};
ClaimObject read_claim(Value spec, Value status);

/// The devices of each pool's newest generation. If a card is listed, its slices and its passthrough form are overlays:
/// other ways to hand out the same card.
std::map<DeviceId, Device> current_devices(const std::vector<const SliceObject*>& slices,
                                           const std::vector<TaintRule>& rules, Notes& notes);

/// Adds the devices of one node to its pools. One that is tainted is unusable, unless it is `in_use`.
void add_device_pools(const std::vector<const Device*>& devices, const std::set<DeviceId>& in_use, Node& node);

}  // namespace gpuacct::kubernetes
