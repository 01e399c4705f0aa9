#pragma once

#include <compare>
#include <map>
#include <string>
#include <vector>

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

struct Device {
  DeviceId id;
  Symbol node;
  Unit unit;
  std::string card;     ///< What tells apart the card that it is, or is a part of: its PCI address, or else its UUID.
  std::string address;  ///< That card's on the PCI bus, if the device gives it.
};

struct SliceObject {
  Symbol driver;
  Symbol pool;
  std::int64_t generation = 0;
  std::int64_t slices_in_pool = 0;
  Symbol node;  ///< Empty if its devices are not those of one node.
  std::vector<Device> devices;

  /// Its driver is none of the GPU drivers that are read, so `devices` is empty.
  bool is_unknown_driver = false;
  std::int64_t unknown_devices = 0;  ///< How many devices such a slice lists.
  bool looks_like_gpus = false;      ///< The name of such a driver, or what its devices say, suggests GPUs.
};
SliceObject read_slice(Value object);

struct ClaimObject {
  std::vector<DeviceId> devices;                             ///< The GPUs allocated to it.
  std::vector<std::pair<std::string, std::string>> holders;  ///< Names and uids of the pods that it is reserved for.
};
ClaimObject read_claim(Value object);

/// The devices of each pool's newest generation. A slice, or a passthrough form, of a card that is itself listed is
/// an overlay: another way to hand out that card.
std::map<DeviceId, Device> current_devices(const std::vector<const SliceObject*>& slices, Notes& notes);

/// Adds the devices of one node to its pools.
void add_device_pools(const std::vector<const Device*>& devices, Node& node);

}  // namespace gpuacct::kubernetes
