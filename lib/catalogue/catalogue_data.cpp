#include "catalogue_data.h"

#include <algorithm>

#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"
#include "gpuacct/input/json.h"
#include "gpuacct/input/text_file.h"

namespace gpuacct {

std::string_view catalogue_json();

namespace catalogue {
namespace {

int number(Value value) { return static_cast<int>(value.integer().value_or(0)); }

std::vector<std::string> texts(Value list) {
  std::vector<std::string> all;
  for (const Value item : list.items()) all.emplace_back(item.text());
  return all;
}

/// `profiles` has the names in the order of the layout's shapes. A `|` separates several names of one profile.
MigGeometry read_geometry(Value layout, const std::vector<std::string>& profiles) {
  MigGeometry geometry{.compute = number(layout["compute"]), .memory = number(layout["memory"])};
  for (const Value item : layout["shapes"].items()) {
    MigShape shape{.compute = number(item["compute"]), .memory = number(item["memory"])};
    for (const std::string_view name : split(profiles.at(geometry.shapes.size()), '|')) shape.names.emplace_back(name);
    for (const Value start : item["starts"].items()) shape.starts.push_back(number(start));
    geometry.shapes.push_back(std::move(shape));
  }
  return geometry;
}

Variant read_variant(Value item, Value layouts) {
  Variant variant{.product = {.name = Symbol(item["name"].text()),
                              .model = Symbol(item["model"].text()),
                              .key = Symbol(item["model"].text()),
                              .form = Symbol(item["form"].text()),
                              .memory_gb = number(item["gb"])},
                  .pci_ids = texts(item["pci"]),
                  .other_names = texts(item["also"]),
                  .vgpu_stems = texts(item["vgpu"])};
  if (const Value mig = item["mig"]; mig.exists()) {
    variant.mig = read_geometry(layouts[mig["layout"].text()], texts(mig["profiles"]));
  }
  return variant;
}

std::optional<Fraction> read_cards(std::string_view text) {
  if (text.empty()) return std::nullopt;
  return Fraction(parse_count(before(text, "/")), contains(text, "/") ? parse_count(after(text, "/")) : 1);
}

Data load(std::string_view text) {
  Data all;
  with_json(TextFile::from_bytes(std::string(text)).text(), [&](Value root) {
    for (const Value item : root["products"].items()) all.variants.push_back(read_variant(item, root["mig_layouts"]));
    for (const auto& [name, product] : root["exact_names"].members()) all.exact_names.emplace(name, product.text());
    for (const auto& [name, models] : root["ambiguous_names"].members()) {
      for (const Value model : models.items()) all.ambiguous_names[std::string(name)].emplace_back(model.text());
    }
    all.words_of_other_cards = texts(root["words_of_other_cards"]);
    for (const Value item : root["instance_types"].items()) {
      all.instance_index.add(instance_key(item["match"].text()), all.instance_types.size());
      all.instance_types.push_back({std::string(item["product"].text()), read_cards(item["gpus"].text())});
    }
  });
  for (const Variant& variant : all.variants) {
    const Product& product = variant.product;
    const std::string family = join(words_of(product.model.str()), "");
    if (!all.ambiguous_names.contains(family)) all.spellings[family] = {.model = product.model, .key = product.key};
    for (const std::string& name : variant.other_names) all.spellings[join(words_of(name), "")] = product;
  }
  return all;
}

/// Null for the one that is compiled in.
thread_local const Data* in_use = nullptr;

}  // namespace

const Data& data() {
  if (in_use != nullptr) return *in_use;
  static const Data all = load(built_in());
  return all;
}

std::string_view built_in() { return catalogue_json(); }

InUse::InUse(std::string_view text) : previous_(in_use) {
  if (text.empty()) return;
  thread_local std::map<std::string, Data, std::less<>> others;
  auto other = others.find(text);
  if (other == others.end() && text != built_in()) other = others.emplace(text, load(text)).first;
  in_use = other == others.end() ? nullptr : &other->second;
}

InUse::~InUse() { in_use = previous_; }

std::string instance_key(std::string_view type) { return replace_all(std::string(type), ".", "_"); }

std::vector<std::string> words_of(std::string_view name) {
  std::string spaced = lower(name);
  const auto is_mark = [](char c) { return !is_letter(c) && !is_digit(c) && static_cast<unsigned char>(c) < 0x80; };
  std::ranges::replace_if(spaced, is_mark, ' ');
  const auto found = words(spaced);
  return {found.begin(), found.end()};
}

}  // namespace catalogue
}  // namespace gpuacct
