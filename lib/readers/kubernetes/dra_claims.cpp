#include <algorithm>

#include "dra.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"
#include "owners.h"

/// What a ResourceClaim asks for, and what it was given.
namespace gpuacct::kubernetes {
namespace {

/// The text in quotes after a name in a CEL expression: `1g.5gb` in `device.attributes['...'].profile == '1g.5gb'`.
std::string_view compared_with(std::string_view expression, std::string_view name) {
  const std::string_view rest = after(expression, name);
  const std::size_t opening = rest.find_first_of("'\"");
  if (opening == std::string_view::npos || contains(expression, "||") || contains(rest.substr(0, opening), "!"))
    return {};
  return before(rest.substr(opening + 1), rest.substr(opening, 1));
}

/// Nothing unless the class is named like a GPU's.
std::optional<Claim> read_request(Value request) {
  const std::vector<Value> choices = request["firstAvailable"].items();
  const Value ask = !choices.empty() ? choices.front() : request["exactly"].exists() ? request["exactly"] : request;
  const std::string_view device_class = ask["deviceClassName"].text();
  const bool is_slice = device_class == "mig.nvidia.com";
  if ((!is_slice && !contains(device_class, "gpu")) || ask["adminAccess"].is_true()) return std::nullopt;
  const Symbol driver(is_slice ? "gpu.nvidia.com" : device_class);
  Claim claim{{.resource = driver, .vendor = vendor_of_driver(driver.str()), .cut = Cut::whole()},
              count_of(ask["count"], 1)};
  if (is_slice) claim.unit.cut.mig = unsized_mig();
  for (const Value selector : ask["selectors"].items()) {
    const std::string_view expression = selector["cel"]["expression"].text();
    if (const Symbol profile = split_mig(compared_with(expression, "profile")).profile; !profile.empty())
      claim.unit.cut.mig = profile;
    const auto product = catalogue::read_name(compared_with(expression, "productName")).product;
    if (product && catalogue::is_listed(*product)) claim.unit.product = product->name;
  }
  if (const Value memory = ask["capacity"]["requests"]["memory"]; memory.exists() && !is_slice)
    claim.portion = Portion{.memory_mib = (parse_quantity(memory.scalar()) / mebibyte).ceil().to_integer()};
  return claim;
}

}  // namespace

Capacities capacities_in(Value map) {
  Capacities amounts;
  for (const auto& [name, amount] : map.members()) {
    const std::string text = (amount.is_object() ? amount["value"] : amount).scalar();
    if (!text.empty()) amounts[std::string(name.substr(name.rfind('/') + 1))] = parse_quantity(text);
  }
  return amounts;
}

ClaimObject read_claim(Value spec, Value status) {
  ClaimObject claim;
  for (const Value result : status["allocation"]["devices"]["results"].items()) {
    if (vendor_of_driver(result["driver"].text()).empty() || result["adminAccess"].is_true()) continue;
    claim.grants.push_back(
        {{Symbol(result["driver"].text()), Symbol(result["pool"].scalar()), Symbol(result["device"].scalar())},
         capacities_in(result["consumedCapacity"])});
  }
  for (const Value holder : status["reservedFor"].items()) {
    const bool is_pod = !holder["resource"].exists() || holder["resource"].text() == "pods";
    if (is_pod) claim.holders.emplace_back(holder["name"].scalar(), holder["uid"].scalar());
    claim.is_of_group = claim.is_of_group || !is_pod;
  }
  for (const Value request :
       status["allocation"].exists() ? std::vector<Value>() : spec["devices"]["requests"].items()) {
    if (const auto ask = read_request(request)) claim.asks.push_back(*ask);
  }
  return claim;
}

std::optional<Fraction> Grant::part_of(const Device& whole) const {
  std::optional<Fraction> part;
  for (const auto& [name, amount] : consumed) {
    const auto all = whole.capacities.find(name);
    if (all != whole.capacities.end() && all->second > 0)
      part = std::max(part.value_or(0), std::min<Fraction>(1, amount / all->second));
  }
  return part;
}

}  // namespace gpuacct::kubernetes
