#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "gpuacct/model/unit.h"
#include "gpuacct/model/witness.h"

namespace gpuacct::kubernetes {

/// A name as kube-state-metrics respells it: `nvidia_com_gpu`. Names are compared in this form, so that objects
/// and metrics share their rules.
std::string respell(std::string_view name);

struct Resource {
  enum class Kind : std::uint8_t {
    other,
    gpu,             ///< Cards or parts of cards.
    memory_mib,      ///< How much of each card a container takes.
    memory_percent,  ///< The same, as a percentage.
    cores_percent,   ///< The percentage of each card's cores that a container takes.
    unrecognised,    ///< It looks like a GPU and is on no list. It is reported, never counted.
  };
  Kind kind = Kind::other;
  Unit unit;  ///< For a GPU, what the name alone says.
  /// The holder chooses what part of a card each unit is; by default the whole card.
  bool is_chosen = false;
};

Resource classify(std::string_view name);

/// For a resource that looks like a GPU and is not understood, or that is another kind of accelerator. The caller says
/// where it was seen.
std::optional<Witness> witness_of_resource(std::string_view name);

/// True if the name is that of an amount within a card, such as its memory. A node that offers it beside cards that are
/// counted has no further cards, so it matters only once a pod holds some.
bool measures_part_of_card(std::string_view name);

/// True for a device plugin's resource that gpuacct knows nothing about: its name suggests neither a GPU, a network
/// device nor any other common device.
bool may_be_any_device(std::string_view name);
/// The advice for such a resource, on a node whose GPUs no known resource offers.
constexpr std::string_view hidden_gpus_advice =
    "may be the GPUs that the node's labels show and no known resource offers; if it is not, list it in "
    "accepted_differences";

/// Nothing unless the `providerID` names a machine of a cloud that gpuacct reads.
std::optional<Witness> machine_witness(Symbol node, std::string_view provider_id);

/// What one container, or one pod, asks of GPUs.
class Ask {
 public:
  void add(const Resource& resource, const Fraction& amount);
  [[nodiscard]] const std::map<Unit, Fraction>& units() const { return units_; }
  /// Set if it has a part of each card. A container that names only cores gets all of the memory.
  [[nodiscard]] std::optional<Portion> portion() const;

 private:
  std::map<Unit, Fraction> units_;
  std::map<Resource::Kind, Fraction> parts_;
  bool is_chosen_ = false;
};

}  // namespace gpuacct::kubernetes
