#include "loads.h"

#include <algorithm>
#include <unordered_map>

#include "gpuacct/base/error.h"
#include "gpuacct/base/hash.h"
#include "gpuacct/base/quantity.h"

namespace gpuacct::kubernetes {
namespace {

/// A GPU job asks for more than this.
constexpr std::int64_t least_millicpus = 100;
constexpr std::int64_t least_memory = 100 * mebibyte;

/// Most pods have only regular containers. Those are simply added up, which is faster than the scheduler's full rule.
std::pair<Fraction, Fraction> requests_of(Value spec) {
  if (spec["initContainers"].exists() || spec["overhead"].exists() || spec["resources"].exists()) {
    const Demand demand = demand_of(spec);
    return {demand.of("cpu"), demand.of("memory")};
  }
  std::pair<Fraction, Fraction> sums;
  for (const Value container : spec["containers"].items()) {
    const Value resources = container["resources"];
    const auto add = [&](std::string_view name, Fraction& sum) {
      const Value request = resources["requests"][name];
      const Value amount = request.exists() ? request : resources["limits"][name];
      if (amount.exists()) sum += within(name, [&] { return parse_quantity(amount.scalar()); });
    };
    add("cpu", sums.first);
    add("memory", sums.second);
  }
  return sums;
}

std::int64_t whole(const Fraction& amount) { return std::min<Fraction>(amount.ceil(), INT64_MAX / 2).to_integer(); }

}  // namespace

void Loads::add(Value pod) {
  const Value spec = pod["spec"];
  if (!spec["nodeName"].exists() || has_finished(pod)) return;
  const auto [cpus, memory] = requests_of(spec);
  if (cpus.is_zero() && memory.is_zero()) return;
  const std::hash<std::string> hash;
  const Value metadata = pod["metadata"];
  loads_.push_back({hash_of(hash(metadata["namespace"].scalar()), hash(metadata["name"].scalar())),
                    Symbol(spec["nodeName"].scalar()), whole(cpus * 1000), whole(memory)});
}

void Loads::absorb(Loads& other) { loads_.insert(loads_.end(), other.loads_.begin(), other.loads_.end()); }

void Loads::take_from(const Nodes& nodes) {
  std::unordered_map<Symbol, Room*> rooms;
  for (const auto& [name, object] : nodes) {
    if (!object->node.pools.empty()) rooms[name] = &object->node.room;
  }
  std::erase_if(loads_, [&](const Load& load) { return !rooms.contains(load.node); });
  std::ranges::sort(loads_, {}, [](const Load& load) { return std::tie(load.pod, load.millicpus, load.memory); });
  loads_.erase(std::ranges::unique(loads_, {}, &Load::pod).begin(), loads_.end());
  for (const Load& load : loads_) {
    Room& room = *rooms.at(load.node);
    if (room.cpus) room.cpus = std::max<Fraction>(0, *room.cpus - Fraction(load.millicpus, 1000));
    if (room.memory) room.memory = std::max<Fraction>(0, *room.memory - load.memory);
  }
  for (const auto& [name, room] : rooms) {
    room->is_full =
        (room->cpus && *room->cpus * 1000 < least_millicpus) || (room->memory && *room->memory < least_memory);
  }
}

}  // namespace gpuacct::kubernetes
