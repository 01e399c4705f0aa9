#include "pins.h"

#include <algorithm>

#include "gpuacct/catalogue/catalogue.h"
#include "labels.h"

namespace gpuacct::kubernetes {
namespace {

using Condition = Selector::Condition;
using Test = Condition::Test;

constexpr std::string_view name_field = "kubernetes.io/hostname";

Condition read_expression(std::string_view key, Value expression) {
  Condition condition{.key = std::string(key)};
  for (const auto& [name, test] : {std::pair{"NotIn", Test::not_in},
                                   {"Exists", Test::exists},
                                   {"DoesNotExist", Test::absent},
                                   {"Gt", Test::greater},
                                   {"Lt", Test::less}}) {
    if (expression["operator"].text() == name) condition.test = test;
  }
  for (const Value value : expression["values"].items()) condition.values.push_back(value.scalar());
  return condition;
}

std::optional<Product> product_of(const Unit& unit) {
  if (!unit.product.empty()) return catalogue::read_name(unit.product.str()).product;
  const auto implied = unit.hint.empty() ? std::nullopt : catalogue::implied_by(unit.hint.str());
  return implied ? std::optional(implied->product) : std::nullopt;
}

/// What the unit would be on a node with this one label.
Unit under_label(const Unit& unit, const std::string& key, const std::string& value) {
  Labels labels;
  labels.set(key, value);
  std::vector<Pool> pools{{.unit = unit}};
  if (key.ends_with("count") || key.ends_with("replicas")) return unit;  // They name no product, and may be any text.
  apply_labels(labels, pools);
  return pools.front().unit;
}

/// The unit as the labels describe it, once for each way in which the selector can be met.
std::vector<Unit> named_by(const Selector& selector, const Unit& unit) {
  for (const Condition& condition : selector.conditions) {
    if (condition.test != Test::in) continue;
    std::vector<Unit> units;
    for (const std::string& value : condition.values) units.push_back(under_label(unit, condition.key, value));
    if (std::ranges::any_of(units, [](const Unit& each) { return product_of(each).has_value(); })) return units;
  }
  return {unit};
}

}  // namespace

Selector selector_of(Value labels) {
  Selector selector;
  for (const auto& [key, value] : labels.members())
    selector.conditions.push_back({.key = std::string(key), .values = {value.scalar()}});
  return selector;
}

Pin pin_of(Value spec) {
  const Selector common = selector_of(spec["nodeSelector"]);
  const Value required = spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
  Pin pin;
  for (const Value term : required["nodeSelectorTerms"].items()) {
    std::vector<Condition>& conditions = pin.emplace_back(common).conditions;
    for (const Value each : term["matchExpressions"].items())
      conditions.push_back(read_expression(each["key"].text(), each));
    // matchFields can only select the node's name, which this label has too.
    for (const Value each : term["matchFields"].items()) conditions.push_back(read_expression(name_field, each));
  }
  if (pin.empty() && !common.conditions.empty()) pin.push_back(common);
  return pin;
}

void apply_pin(const Pin& pin, const Nodes& nodes, Unit& unit) {
  if (pin.empty() || !unit.product.empty()) return;
  std::set<Unit> candidates;
  bool excludes_some = false;
  for (const auto& [name, object] : nodes) {
    const Node& node = object->node;
    for (const Pool& pool : node.pools) {
      if (pool.capacity.value_or(0) == 0 || !unit.is_met_by(pool.unit)) continue;
      if (std::ranges::any_of(pin, [&](const Selector& selector) { return selector.selects(node.labels); })) {
        candidates.insert(pool.unit);
      } else {
        excludes_some = true;
      }
    }
  }
  std::set<Unit> named;
  for (const Selector& selector : pin) std::ranges::copy(named_by(selector, unit), std::inserter(named, named.end()));
  const bool all_are_named = std::ranges::all_of(named, [](const Unit& each) { return product_of(each).has_value(); });
  // A selector that every node meets, such as one for the operating system, pins nothing.
  if (!all_are_named && !excludes_some) return;
  if (candidates.empty() || (all_are_named && named.size() > 1)) candidates = named;

  std::optional<Product> product = product_of(*candidates.begin());
  for (const Unit& each : candidates) product = catalogue::common(product, product_of(each));
  if (!product) return;
  unit.product = product->name;
  const auto is_cut_alike = [&](const Unit& each) { return each.cut == candidates.begin()->cut; };
  if (unit.cut.is_whole() && !unit.cut.is_settled() && std::ranges::all_of(candidates, is_cut_alike))
    unit.cut = candidates.begin()->cut;
}

}  // namespace gpuacct::kubernetes
