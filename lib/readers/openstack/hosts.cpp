#include "hosts.h"

#include <algorithm>

#include "devices.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"

namespace gpuacct::openstack {
namespace {

/// `x` stands for a hexadecimal digit.
bool has_shape(std::string_view text, std::string_view shape) {
  return std::ranges::equal(lower(text), shape, [](char c, char wanted) {
    return wanted == 'x' ? is_digit(c) || (c >= 'a' && c <= 'f') : c == wanted;
  });
}

/// The length of the PCI address that ends a provider's name; 0 if there is none.
std::size_t address_length(std::string_view name) {
  for (const std::string_view shape : {"_pci_xxxx_xx_xx_x", "_xxxx:xx:xx.x"}) {
    if (name.size() > shape.size() && has_shape(name.substr(name.size() - shape.size()), shape)) return shape.size();
  }
  return 0;
}

/// The name without the device and function numbers, which leaves the bus: one for each card.
std::string_view card_of(std::string_view name) {
  return is_device_provider(name) ? name.substr(0, name.size() - 5) : name;
}

template <typename Map>
void keep_greater(Map& map, const typename Map::key_type& key, const typename Map::mapped_type& value) {
  map[key] = std::max(map[key], value);
}

}  // namespace

std::string last_uuid_in(std::string_view text) {
  constexpr std::string_view shape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  for (; text.size() >= shape.size(); text.remove_suffix(1)) {
    if (const auto tail = text.substr(text.size() - shape.size()); has_shape(tail, shape)) return lower(tail);
  }
  return {};
}

bool is_device_provider(std::string_view name) { return address_length(name) > 0; }

Symbol node_named(std::string_view host) {
  return Symbol(all_digits(before(host, ".")) ? host : before(host, "."));  // An address has no domain.
}

void Hosts::add_state(std::string_view host, Value row) {
  std::set<std::string>& states = states_[node_named(host)];
  for (const char* key : {"State", "Status"}) states.insert(lower(row[key].scalar()));
}

void Hosts::add_provider(Value row) {
  keep_greater(providers_, lower(row["uuid"].scalar()),
               {row["name"].scalar(), lower(row["root_provider_uuid"].scalar())});
}

void Hosts::add_inventory(std::string_view input, Value row) {
  const std::string uuid = last_uuid_in(input);
  if (uuid.empty())
    fail("an inventory does not name its resource provider; save it as UUID.json, with the provider's UUID");
  const std::string name = row["resource_class"].scalar();
  Amount amount;
  if (unit_of_class(name, false)) {
    within(name, [&] {
      const auto count = [&](const char* key) { return within(key, [&] { return parse_count(row[key].scalar()); }); };
      const auto ratio = row["allocation_ratio"].exists() ? Fraction::parse(row["allocation_ratio"].scalar()) : 1;
      if (!ratio) fail("allocation_ratio: {} is not a number", quote(row["allocation_ratio"].scalar()));
      amount.total = count("total");
      const Fraction usable = (amount.total - (row["reserved"].exists() ? count("reserved") : 0)) * *ratio;
      amount.usable = std::clamp<Fraction>(usable, 0, amount.total).to_integer();
      if (row["used"].exists()) amount.used = count("used");
    });
  }
  keep_greater(inventories_[uuid], name, amount);
}

void Hosts::absorb(Hosts& other) {
  for (auto& [name, states] : other.states_) states_[name].merge(states);
  for (const auto& [uuid, provider] : other.providers_) keep_greater(providers_, uuid, provider);
  for (const auto& [uuid, inventory] : other.inventories_) {
    for (const auto& [name, amount] : inventory) keep_greater(inventories_[uuid], name, amount);
  }
}

Symbol Hosts::node_of(const Provider& provider) const {
  if (const auto root = providers_.find(provider.root); root != providers_.end()) return node_named(root->second.name);
  return node_named(provider.name.substr(0, provider.name.size() - address_length(provider.name)));
}

std::vector<Pool> Hosts::pools_of(const std::vector<std::string>& uuids) const {
  std::map<Unit, Pool> pools;
  std::map<std::string_view, std::vector<std::int64_t>> slices_by_card;
  for (const std::string& uuid : uuids) {
    const Provider& provider = providers_.at(uuid);
    const Inventory& inventory = inventories_.at(uuid);
    const bool is_root = provider.root.empty() ? !is_device_provider(provider.name) : provider.root == uuid;
    for (const auto& [name, amount] : inventory) {
      const auto unit = unit_of_class(name, is_root && !inventory.contains("VCPU"));
      if (!unit) continue;
      Pool& pool = pools.try_emplace(*unit, Pool{.unit = *unit, .used = 0}).first->second;
      pool.capacity = pool.capacity.value_or(0) + amount.total;
      pool.usable += amount.usable;
      pool.used = pool.used && amount.used ? std::optional(*pool.used + *amount.used) : std::nullopt;
      if (unit->cut.sharing == Sharing::vgpu && !is_root)
        slices_by_card[card_of(provider.name)].push_back(amount.total);
    }
  }
  // A provider of vGPUs is either a card or one of a card's SR-IOV functions. A card has more functions than vGPUs fit
  // on it.
  const auto is_like_first = [&](const auto& card) {
    return card.second.size() == 1 && card.second.front() > 1 && card.second == slices_by_card.begin()->second;
  };
  std::vector<Pool> all;
  for (auto& [unit, pool] : pools) {
    if (unit.cut.sharing == Sharing::vgpu && !slices_by_card.empty()) {
      pool.cards = std::ssize(slices_by_card);
      if (std::ranges::all_of(slices_by_card, is_like_first))
        pool.unit.cut.share(Sharing::vgpu, slices_by_card.begin()->second.front());
    }
    all.push_back(pool);
  }
  return all;
}

std::vector<Symbol> Hosts::unreachable() const {
  std::vector<Symbol> names;
  for (const auto& [name, states] : states_) {
    if (states.contains("unknown")) names.push_back(name);
  }
  return names;
}

std::map<Symbol, Node> Hosts::nodes(Symbol cluster, Notes& notes) const {
  std::map<Symbol, Node> nodes;
  for (const auto& [name, states] : states_) {
    Node& node = nodes[name];
    node.state = Symbol("up");
    for (const char* state : {"disabled", "down", "unknown"}) {
      if (states.contains(state)) node.state = Symbol(state);
    }
    node.available = node.state.str() == "up";
    if (!node.available) node.reason = "its compute service is " + node.state.str();
  }
  std::map<Symbol, std::vector<std::string>> given;
  std::map<Symbol, std::string> lacking;
  for (const auto& [uuid, provider] : providers_) {
    if (inventories_.contains(uuid)) {
      given[node_of(provider)].push_back(uuid);
    } else if (is_device_provider(provider.name)) {
      lacking.emplace(node_of(provider), uuid);
    }
  }
  for (const auto& [name, uuids] : given) nodes[name].pools = pools_of(uuids);
  // A host with a missing inventory is left out, since the rest would pass for all of its cards.
  std::vector<std::string> names;
  for (const auto& [name, uuid] : lacking) {
    nodes[name].pools.clear();
    names.push_back(name.str());
  }
  if (!lacking.empty()) {
    notes.incomplete(
        {"missing-inventories", cluster},
        "{0}: Placement is not used for {1}, since inventories are missing; save them as in 'openstack resource "
        "provider inventory list {2} -f json >{2}.json'",
        cluster.str(), describe_hosts(names), lacking.begin()->second);
  }
  std::vector<std::string> strays;
  for (const auto& [uuid, inventory] : inventories_) {
    if (!providers_.contains(uuid)) strays.push_back(uuid);
  }
  if (!strays.empty()) {
    notes.incomplete({"inventory-without-host", cluster},
                     "{}: the host of the inventory {} is unknown; add 'openstack resource provider list -f json'",
                     cluster.str(), abridged(strays));
  }
  return nodes;
}

}  // namespace gpuacct::openstack
