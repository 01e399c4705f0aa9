#include "gpuacct/catalogue/catalogue.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <unordered_map>

#include "catalogue_data.h"
#include "gpuacct/base/format.h"
#include "gpuacct/base/text.h"
#include "gpuacct/model/unit.h"
#include "vgpu_names.h"

namespace gpuacct::catalogue {
namespace {

using Words = std::vector<std::string>;

std::vector<const Variant*> variants_of(const Product& product) {
  std::vector<const Variant*> found;
  for (const Variant& variant : data().variants) {
    if (variant.product.agrees(product)) found.push_back(&variant);
  }
  return found;
}

void keep_common_parts(Product& product, const Product& other) {
  if (product.form != other.form) {
    product.form = Symbol(product.form.str().starts_with("SXM") && other.form.str().starts_with("SXM") ? "SXM" : "");
  }
  if (product.memory_gb != other.memory_gb) product.memory_gb = 0;
}

/// Fills in the parts that all possible variants share, and gives the product its name.
Product complete(Product product) {
  const auto possible = variants_of(product);
  if (possible.size() == 1) return possible.front()->product;
  if (!possible.empty()) product = possible.front()->product;
  for (const Variant* variant : possible) keep_common_parts(product, variant->product);
  const bool whole_family = possible.size() == variants_of({.key = product.key}).size();
  std::string name = product.model.str();
  if (!whole_family && !product.form.empty()) name += "-" + product.form.str();
  if (!whole_family && product.memory_gb != 0) name += fmt::format("-{}GB", product.memory_gb);
  product.name = Symbol(name);
  return product;
}

/// Splits names that price lists and GRES types write as one word: `a100sxm4`, `a10080gb`.
Words unglue(const Words& glued) {
  Words parted;
  for (const std::string& word : glued) {
    std::size_t cut = std::min({word.find("sxm"), word.find("pcie"), word.find("nvl")});
    if (cut == std::string::npos && word.ends_with("gb") && word.size() > 4) cut = word.size() - 4;
    if (cut != std::string::npos && data().spellings.contains(word.substr(0, cut))) {
      parted.insert(parted.end(), {word.substr(0, cut), word.substr(cut)});
    } else {
      parted.push_back(word);
    }
  }
  return parted;
}

/// Finds the product that the words name, and removes its words. Not set if they name none, or several.
std::optional<Product> take_family(Words& all) {
  std::optional<Product> found;
  for (auto first = all.begin(); first != all.end();) {
    auto last = first + std::min<std::ptrdiff_t>(4, all.end() - first);
    while (last != first && !data().spellings.contains(join(Words(first, last), ""))) --last;
    if (last == first) {
      ++first;
      continue;
    }
    const Product& product = data().spellings.at(join(Words(first, last), ""));
    if (found && found->key != product.key) return std::nullopt;
    found = product;
    first = all.erase(first, last);
  }
  return found;
}

/// Returns false for a word that says nothing of the card or of its division.
bool read_part(std::string_view word, Product& product, Name& name) {
  const std::string_view digits = word.substr(0, word.find_first_not_of("0123456789"));
  const std::string_view unit = word.substr(digits.size());
  const int number = digits.size() < 4 ? static_cast<int>(to_integer(digits).value_or(0)) : 0;
  if (word == "pcie" || word == "pci") {
    product.form = Symbol("PCIe");
  } else if (word == "nvl" || (word.starts_with("sxm") && word.size() <= 4)) {
    product.form = Symbol(upper(word));
  } else if (number > 0 && number <= 7 && unit == "g") {
    name.mig = Symbol(word);  // A profile without its memory, as in a100_3g.
  } else if (number > 0 && (unit == "q" || unit == "c" || unit == "b" || unit == "a")) {
    name.vgpu_gb = number;
  } else if (number > 0 && (unit == "gb" || unit == "g" || unit == "gib" ||
                            (unit.empty() && !variants_of({.key = product.key, .memory_gb = number}).empty()))) {
    product.memory_gb = number;
  } else {
    return false;
  }
  return true;
}

/// What the words of a listed card's name say.
struct Wording {
  Product product;
  Name name;             ///< Without its product.
  Words strays;          ///< Those that are no part of it.
  bool is_plain = true;  ///< Each tells more of the card than its family's name does.
};

std::optional<Wording> read_words(Words words) {
  const std::optional<Product> family = take_family(words);
  if (!family || std::ranges::find_first_of(words, data().words_of_other_cards) != words.end()) return std::nullopt;
  Wording wording{.product = *family};
  for (const std::string& word : words) {
    if (!read_part(word, wording.product, wording.name)) wording.strays.push_back(word);
    Product alone = *family;
    Name unused;
    read_part(word, alone, unused);
    wording.is_plain = wording.is_plain && alone != *family;
  }
  return wording;
}

/// True if the memory is too small for any card of the family, so that this may be a slice. Custom cards have only a
/// little less, such as the H100 with 64 GB.
bool has_memory_of_a_slice(const Product& product) {
  int least = std::numeric_limits<int>::max();
  int most = 0;
  for (const Variant* variant : variants_of({.key = product.key})) {
    least = std::min(least, variant->product.memory_gb);
    if (variant->mig) most = std::max(most, variant->product.memory_gb);
  }
  return product.memory_gb > 0 && product.memory_gb < least && product.memory_gb <= (most + 1) / 2;
}

Product unlisted(std::string_view name) {
  Words own = words_of(name);
  std::erase_if(own, [](const std::string& word) { return word == "nvidia" || word == "amd" || word == "tesla"; });
  return {.name = Symbol(name), .model = Symbol(name), .key = Symbol(own.empty() ? lower(name) : join(own, ""))};
}

/// True for a name such as `nvidia` or `unknown`, which identifies no card.
bool is_empty_name(std::string_view name) {
  const std::string word = join(words_of(name), "");
  return word.empty() || word == "nvidia" || word == "amd" || word == "unknown" || word == "null";
}

Name parse_name(std::string_view name) {
  if (const auto exact = data().exact_names.find(name); exact != data().exact_names.end()) name = exact->second;
  for (const Variant& variant : data().variants) {
    if (variant.product.name.str() == name && name != variant.product.model.str()) return {variant.product};
    if (variant.product.model.str() == name)
      return {complete({.model = variant.product.model, .key = variant.product.key})};
  }
  const MigName parts = split_mig(trim(name));
  std::string_view rest = parts.rest;
  Name result{.mig = parts.profile, .shared = strip_suffix(rest, "-SHARED")};
  strip_suffix(rest, "-MIG-INVALID");
  if (is_empty_name(rest)) return result;

  if (std::optional<Name> vgpu = read_vgpu_name(rest)) {
    vgpu->shared = result.shared;
    if (vgpu->mig.empty()) vgpu->mig = result.mig;
    return *vgpu;
  }
  std::optional<Wording> wording = read_words(unglue(words_of(rest)));
  if (!wording) {
    result.product = unlisted(rest);
    result.vgpu_gb = unlisted_vgpu_gb(rest);
    return result;
  }
  Product& product = wording->product;
  const bool is_small = has_memory_of_a_slice(product);
  if (is_small) product.memory_gb = 0;
  result.product = complete(product);
  result.vgpu_gb = wording->name.vgpu_gb;
  if (!wording->name.mig.empty()) result.mig = wording->name.mig;
  const bool says_mig = std::ranges::count(wording->strays, "mig") > 0 && !geometries(result.product).empty();
  if (result.mig.empty() && result.vgpu_gb == 0 && (is_small || says_mig)) result.mig = unsized_mig();
  return result;
}

}  // namespace

Name read_name(std::string_view name) {
  // Cached, since the same few names come up for every node and every change of its labels.
  thread_local std::map<const Data*, std::map<std::string, Name, std::less<>>> by_catalogue;
  auto& known = by_catalogue[&data()];
  const auto found = known.find(name);
  return found != known.end() ? found->second : known.emplace(name, parse_name(name)).first->second;
}

bool is_plain_name(std::string_view name) {
  Words others = unglue(words_of(name));
  std::erase_if(others, [](const std::string& word) {
    return word == "nvidia" || word == "tesla" || word == "amd" || word == "instinct" || word == "gpu";
  });
  if (data().ambiguous_names.contains(join(others, ""))) return true;
  const std::optional<Wording> wording = read_words(std::move(others));
  return wording && wording->is_plain;
}

std::optional<std::string> stray_word(std::string_view name) {
  static const std::set<std::string_view> fillers{
      "nvidia",     "tesla",   "geforce",  "quadro",    "grid",        "rtx", "tensor", "core",
      "amd",        "radeon",  "instinct", "oam",       "intel",       "gpu", "mig",    "shared",
      "generation", "edition", "server",   "blackwell", "workstation", "vf",  "data",   "center"};
  if (data().exact_names.contains(name) || read_vgpu_name(name)) return std::nullopt;
  const std::optional<Wording> wording = read_words(unglue(words_of(split_mig(trim(name)).rest)));
  if (!wording) return std::nullopt;
  for (const std::string& word : wording->strays) {
    if (!fillers.contains(word) && !word.starts_with("hbm") && word != "gb") return word;
  }
  return std::nullopt;
}

std::optional<Implied> implied_by(std::string_view hint) {
  if (const auto ids = data().instance_index.find(instance_key(hint)); !ids.empty()) {
    const InstanceType& type = data().instance_types.at(ids.front());
    const auto product = read_name(type.product).product;
    if (product) return Implied{*product, type.cards, !type.cards || *type.cards < 1};
  }
  std::optional<Product> product;
  for (const Variant& variant : data().variants) {
    if (std::ranges::count(variant.pci_ids, lower(hint)) == 0) continue;
    product = product ? common(*product, variant.product) : variant.product;
    if (!product) break;
  }
  return product ? std::optional(Implied{*product}) : std::nullopt;
}

Product narrow(const Product& product, const Product& evidence) {
  const auto choices = data().ambiguous_names.find(product.key.str());
  if (choices != data().ambiguous_names.end() && std::ranges::count(choices->second, evidence.model) > 0)
    return evidence;
  if (product == evidence || !product.agrees(evidence) || !is_listed(product)) return product;
  Product both = product;
  if (evidence.form.str().size() > both.form.str().size()) both.form = evidence.form;
  both.memory_gb = std::max(both.memory_gb, evidence.memory_gb);
  return complete(both);
}

std::optional<Product> common(const Product& left, const Product& right) {
  if (left.key != right.key) return std::nullopt;
  if (left == right || !is_listed(left)) return std::min(left, right);
  Product shared = left;
  keep_common_parts(shared, right);
  return complete(shared);
}

std::optional<Product> common(const std::optional<Product>& left, const std::optional<Product>& right) {
  return left && right ? common(*left, *right) : std::nullopt;
}

bool is_listed(const Product& product) { return !variants_of({.key = product.key}).empty(); }

Symbol vendor_of(const Product& product) {
  for (const Variant& variant : data().variants) {
    if (variant.product.key == product.key && !variant.pci_ids.empty())
      return Symbol(before(variant.pci_ids.front(), ":"));
  }
  return {};
}

std::vector<std::string> model_names() {
  std::set<std::string> names;
  for (const Variant& variant : data().variants) names.insert(variant.product.model.str());
  return {names.begin(), names.end()};
}

std::optional<std::string> nearest_name(std::string_view name) {
  std::vector<std::string> names = model_names();
  for (const Variant& variant : data().variants) names.push_back(variant.product.name.str());
  if (lower(name).starts_with("nvidia") && name.size() > 7) name.remove_prefix(7);
  return nearest(name, names);
}

std::vector<const MigGeometry*> geometries(const std::optional<Product>& product) {
  const bool any = !product || !is_listed(*product);
  const bool any_of_family = !any && variants_of(*product).empty();
  std::vector<const MigGeometry*> found;
  for (const Variant& variant : data().variants) {
    const bool possible =
        any || (any_of_family ? variant.product.key == product->key : variant.product.agrees(*product));
    if (possible && variant.mig) found.push_back(&*variant.mig);
  }
  return found;
}

std::optional<Fraction> mig_share(const std::optional<Product>& product, Symbol profile) {
  // A card in the catalogue has a known number of compute slices. For any other, the profile's name has to tell.
  const bool listed = product && is_listed(*product);
  std::set<int> totals;
  for (const MigGeometry* geometry : geometries(product)) {
    if (listed || geometry->find(profile) != nullptr) totals.insert(geometry->compute);
  }
  const int slices = compute_slices(profile);
  if (totals.size() != 1 || slices == 0 || slices > *totals.begin()) return std::nullopt;
  return Fraction(slices, *totals.begin());
}

}  // namespace gpuacct::catalogue
