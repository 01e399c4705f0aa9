#include "gpuacct/ledger/encoding.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "gpuacct/base/error.h"

namespace gpuacct {
namespace {

using Json = nlohmann::json;

constexpr std::array<std::string_view, 5> node_origins{"metrics", "snapshot", "configuration", "partial", "portions"};

/// Each type lists its fields once, for both encoding and decoding.
template <typename Self, typename Visit>
void unit_fields(Self& unit, const Visit& visit) {
  visit("resource", unit.resource);
  visit("type", unit.type);
  visit("product", unit.product);
  visit("hint", unit.hint);
  visit("vendor", unit.vendor);
  visit("alias", unit.alias);
  visit("mig", unit.cut.mig);
  visit("mig_stated", unit.cut.mig_stated);
  visit("sharing", unit.cut.sharing);
  visit("sharers", unit.cut.sharers);
  visit("sharing_stated", unit.cut.sharing_stated);
  visit("overlay", unit.overlay);
}

constexpr auto claim_fields = [](auto& claim, const auto& visit) {
  unit_fields(claim.unit, visit);
  visit("units", claim.units);
  visit("portion", claim.portion);
};

constexpr auto count_fields = [](auto& count, const auto& visit) {
  visit("witness", count.witness);
  visit("number", count.number);
  visit("of_one_model", count.of_one_model);
  visit("of_parts", count.of_parts);
};

constexpr auto pool_fields = [](auto& pool, const auto& visit) {
  unit_fields(pool.unit, visit);
  visit("capacity", pool.capacity);
  visit("usable", pool.usable);
  visit("cards", pool.cards);
  visit("devices", pool.devices);
  visit("card_memory_mib", pool.card_memory_mib);
  visit("sharing_inferred", pool.sharing_inferred);
  visit("may_be_stale", pool.may_be_stale);
  visit("memory_mib", pool.memory_mib);
  visit("counts", pool.counts);
};

constexpr auto product_fields = [](auto& product, const auto& visit) {
  visit("name", product.name);
  visit("model", product.model);
  visit("key", product.key);
  visit("form", product.form);
  visit("memory_gb", product.memory_gb);
};

Json pack(Symbol value) { return value.str(); }
Json pack(Sharing value) { return to_string(value); }
Json pack(const Fraction& value) { return value.exact(); }
Json pack(const Portion& value) { return {{"of_card", pack(value.of_card)}, {"memory_mib", value.memory_mib}}; }
Json pack(std::integral auto value) { return value; }
template <typename Type>
Json pack(const std::optional<Type>& value) {
  return value ? pack(*value) : Json();
}
Json pack(const std::vector<CardCount>& counts) {
  Json list = Json::array();
  for (const CardCount& count : counts) {
    Json& object = list.emplace_back(Json::object());
    count_fields(count, [&](const char* key, const auto& value) { object[key] = pack(value); });
  }
  return list;
}

void unpack(const Json& json, Symbol& value) { value = Symbol(json.get<std::string>()); }
void unpack(const Json& json, Sharing& value) {
  value = parse_sharing(json.get<std::string>()).value_or(Sharing::none);
}
void unpack(const Json& json, Fraction& value) { value = Fraction::from_exact(json.get<std::string>()); }
void unpack(const Json& json, std::integral auto& value) { json.get_to(value); }
void unpack(const Json& json, Portion& value) {
  unpack(json.at("of_card"), value.of_card);
  unpack(json.at("memory_mib"), value.memory_mib);
}
void unpack(const Json& json, std::vector<CardCount>& counts) {
  for (const Json& object : json)
    count_fields(counts.emplace_back(), [&](const char* key, auto& value) { unpack(object.at(key), value); });
}
template <typename Type>
void unpack(const Json& json, std::optional<Type>& value) {
  unpack(json, value.emplace());
}

template <typename Type, typename Fields>
std::string encode_list(const std::vector<Type>& items, const Fields& fields) {
  const Type plain{};
  Json usual;
  fields(plain, [&](const char* key, const auto& value) { usual[key] = pack(value); });
  Json list = Json::array();
  for (const Type& item : items) {
    Json& object = list.emplace_back(Json::object());
    fields(item, [&](const char* key, const auto& value) {
      if (Json packed = pack(value); packed != usual[key]) object[key] = std::move(packed);
    });
  }
  return list.dump(-1, ' ', false, Json::error_handler_t::replace);
}

template <typename Type, typename Fields>
std::vector<Type> decode_list(std::string_view text, const Fields& fields) {
  std::vector<Type> items;
  try {
    for (const Json& object : Json::parse(text)) {
      fields(items.emplace_back(), [&](const char* key, auto& value) {
        if (object.contains(key)) unpack(object[key], value);
      });
    }
  } catch (const Json::exception& error) {
    fail("the ledger holds a damaged value ({}); restore it from a backup", error.what());
  }
  return items;
}

}  // namespace

std::string encode(const std::vector<Claim>& claims) { return encode_list(claims, claim_fields); }
std::vector<Claim> decode_claims(std::string_view text) { return decode_list<Claim>(text, claim_fields); }

std::string encode(const std::vector<Pool>& pools) { return encode_list(pools, pool_fields); }
std::vector<Pool> decode_pools(std::string_view text) { return decode_list<Pool>(text, pool_fields); }

std::string encode(const std::optional<Product>& product) {
  return encode_list(product ? std::vector{*product} : std::vector<Product>(), product_fields);
}

std::optional<Product> decode_product(std::string_view text) {
  const auto products = decode_list<Product>(text, product_fields);
  return products.empty() ? std::nullopt : std::optional(products.front());
}

std::string_view to_string(NodeOrigin origin) { return node_origins.at(static_cast<std::size_t>(origin)); }

NodeOrigin parse_node_origin(std::string_view name) {
  const auto* const found = std::ranges::find(node_origins, name);
  if (found == node_origins.end()) fail("the ledger holds a node of an unknown origin; restore it from a backup");
  return static_cast<NodeOrigin>(found - node_origins.begin());
}

}  // namespace gpuacct
