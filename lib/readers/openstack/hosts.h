#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gpuacct/base/notes.h"
#include "gpuacct/input/json.h"
#include "gpuacct/model/node.h"

namespace gpuacct::openstack {

/// A host goes by its name without the domain, which some listings print and others do not.
Symbol node_named(std::string_view host);

/// The hypervisors, and what Placement says that they have.
class Hosts {
 public:
  /// A row of `hypervisor list` or `compute service list`.
  void add_state(std::string_view host, Value row);
  /// A row of `resource provider list`.
  void add_provider(Value row);
  /// A row of `resource provider inventory list`. It does not name its provider, so the file name `input` must have the
  /// UUID.
  void add_inventory(std::string_view input, Value row);
  void absorb(Hosts& other);

  /// The hosts in a cell that Nova cannot reach.
  [[nodiscard]] std::vector<Symbol> unreachable() const;
  /// True if a list of hypervisors or services names the host.
  [[nodiscard]] bool is_listed(Symbol host) const { return states_.contains(host); }
  /// The hosts by name, without what servers hold on them.
  [[nodiscard]] std::map<Symbol, Node> nodes(Symbol cluster, Notes& notes) const;

 private:
  struct Provider {
    std::string name;
    std::string root;  ///< A UUID; empty before Placement 1.14.

    friend auto operator<=>(const Provider&, const Provider&) = default;
  };
  struct Amount {
    std::optional<std::int64_t> used;
    std::int64_t total = 0;
    std::int64_t usable = 0;

    friend auto operator<=>(const Amount&, const Amount&) = default;
  };
  using Inventory = std::map<std::string, Amount>;

  [[nodiscard]] Symbol node_of(const Provider& provider) const;
  [[nodiscard]] std::vector<Pool> pools_of(const std::vector<std::string>& uuids) const;

  std::map<Symbol, std::set<std::string>> states_;
  std::map<std::string, Provider> providers_;
  std::map<std::string, Inventory> inventories_;
};

/// True for the name of a provider that is one PCI device: `gpu-01_0000:17:00.0`, `gpu-06_pci_0000_3b_00_0`.
bool is_device_provider(std::string_view name);
/// The last UUID in the text, in lower case; empty if there is none.
std::string last_uuid_in(std::string_view text);

}  // namespace gpuacct::openstack
