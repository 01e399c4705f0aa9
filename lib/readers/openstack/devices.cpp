#include "devices.h"

#include <algorithm>
#include <array>
#include <map>
#include <string>

#include "gpuacct/base/error.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"

namespace gpuacct::openstack {
namespace {

using Specs = std::map<std::string, std::string>;

/// `k='v', k2='v2'`, where a value may have commas.
Specs parse_old_properties(std::string_view text) {
  Specs specs;
  for (std::string_view rest = trim(text); !rest.empty();) {
    const std::string_view key = before(rest, "='");
    rest = after(rest, "='");
    if (!rest.ends_with('\'')) fail("{} is not a list of key='value'", quote(text));
    const std::size_t end = std::min(rest.find("', "), rest.size() - 1);
    specs.emplace(key, rest.substr(0, end));
    rest.remove_prefix(std::min(end + 3, rest.size()));
  }
  return specs;
}

Specs specs_of(Value value) {
  if (!value.is_object()) return parse_old_properties(value.scalar());
  Specs specs;
  for (const auto& [key, spec] : value.members()) specs.emplace(key, spec.scalar());
  return specs;
}

/// A card's sound and USB functions, and the switches between cards, are passed through along with it.
bool is_accessory(std::string_view name) {
  const std::string text = lower(name);
  return std::ranges::any_of(std::array{"audio", "sound", "snd", "usb", "ucsi", "nvswitch"},
                             [&](const char* word) { return contains(text, word); });
}

/// In lower case, between spaces and without digits: ` custom fpga u `.
std::string as_words(std::string_view name) {
  std::string text = lower(name);
  std::ranges::replace_if(text, [](char c) { return c < 'a' || c > 'z'; }, ' ');
  return " " + text + " ";
}

bool mentions(const std::string& text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(text, part); });
}

bool is_other_accelerator(std::string_view name) {
  const std::string text = as_words(name);
  return !contains(text, "gpu") && mentions(text, {"fpga", " tpu ", " npu ", "alveo", "xilinx", "gaudi", "habana",
                                                   "ascend", "inferentia", "trainium"});
}

/// True for an extra spec that speaks of a GPU, other than to rule one out.
bool hints_at_gpu(std::string_view key, std::string_view value) {
  const std::string text = as_words(fmt::format("{} {}", key, value));
  const bool denies =
      trim(value) == "0" || mentions(text, {" false ", " no ", " non ", " none ", " not ", " off ", " disabled ",
                                            " forbidden ", " without ", "nogpu", "nongpu", "virtio"});
  if (denies) return false;
  return mentions(text, {"gpu", "nvidia", "cuda", "radeon", "instinct"}) ||
         (key.starts_with("trait") && catalogue::is_plain_name(after(key, ":CUSTOM_")));
}

Unit device_named(std::string_view alias, std::string_view as_product) {
  return {.resource = Symbol(is_other_accelerator(alias) ? "accelerator" : "alias"),
          .product = catalogue::is_plain_name(as_product) ? Symbol(as_product) : Symbol(),
          .cut = Cut::whole(),
          .alias = Symbol(alias)};
}

void add_passthrough(std::string_view list, std::map<Unit, Fraction>& counts) {
  for (const std::string_view request : split(list, ',')) {
    if (trim(request).empty()) continue;
    const std::string_view name = trim(before(request, ":"));
    if (name.empty() || !contains(request, ":")) fail("{} is not name:count", quote(trim(request)));
    const std::int64_t count = parse_count(trim(after(request, ":")));
    if (!is_accessory(name)) counts[device_named(name, name)] += count;
  }
}

/// Only a flavor's traits may hint at a vGPU's type, so they are used only as names to look up in the aliases table.
Symbol vgpu_aliases(const Specs& specs) {
  std::vector<std::string> names;
  for (const auto& [key, value] : specs) {
    if (key.starts_with("trait") && value == "required" && after(key, ":").starts_with("CUSTOM_"))
      names.emplace_back(after(key, ":"));
  }
  names.emplace_back("VGPU");
  return Symbol(join(names, ","));
}

}  // namespace

std::optional<Unit> unit_of_class(std::string_view name, bool bare_metal) {
  if (name == "PGPU") return Unit{.resource = Symbol("gpu"), .cut = Cut::whole(), .alias = Symbol(name)};
  if (name == "VGPU") {
    return Unit{.resource = Symbol("gpu"),
                .cut = {.mig_stated = true, .sharing = Sharing::vgpu, .sharers = 0},
                .alias = Symbol(name)};
  }
  if (name == "FPGA") return device_named(name, "");
  std::string_view own = name;
  if (!strip_prefix(own, "CUSTOM_") || is_accessory(own)) return std::nullopt;
  Unit unit = device_named(name, bare_metal ? "" : own);
  if (strip_prefix(own, "PCI_") && own.size() == 9) {
    const std::string id = lower(replace_all(own, "_", ":"));
    if (catalogue::implied_by(id)) unit.hint = Symbol(id);
  }
  return unit;
}

std::vector<Claim> claims_in(Value extra_specs) {
  const Specs specs = specs_of(extra_specs);
  const bool bare_metal = specs.contains("resources:VCPU") && specs.at("resources:VCPU") == "0";
  std::map<Unit, Fraction> counts;
  const auto add = [&](std::string_view key, std::string_view value) {
    if (key == "pci_passthrough:alias") add_passthrough(value, counts);
    if (key == "accel:device_profile") counts[device_named(value, "")] += 1;
    if (!key.starts_with("resources")) return;
    if (auto unit = unit_of_class(after(key, ":"), bare_metal)) {
      if (unit->cut.sharing == Sharing::vgpu) unit->alias = vgpu_aliases(specs);
      counts[*unit] += parse_count(value);
    }
  };
  for (const auto& spec : specs) within(spec.first, [&] { add(spec.first, spec.second); });
  std::vector<Claim> claims;
  for (const auto& [unit, count] : counts) {
    if (!count.is_zero()) claims.push_back({unit, count});
  }
  // If the flavor asks for a device, a hint only steers the server to the right hosts.
  const auto hint = std::ranges::find_if(specs, [](const auto& spec) {
    return spec.first != "pci_passthrough:alias" && hints_at_gpu(spec.first, spec.second);
  });
  if (claims.empty() && hint != specs.end()) {
    // Commas separate the names within an alias.
    const Symbol name(replace_all(fmt::format("{}={}", hint->first, hint->second), ",", " "));
    claims.push_back({{.resource = Symbol("property"), .cut = Cut::whole(), .alias = name}, 1});
  }
  return claims;
}

Claim unknown_flavor(std::string_view name) {
  return {{.resource = Symbol("flavor"), .cut = Cut::whole(), .alias = Symbol(name)}, 1};
}

}  // namespace gpuacct::openstack
