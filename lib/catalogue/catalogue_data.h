#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "gpuacct/base/host_index.h"
#include "gpuacct/catalogue/mig.h"
#include "gpuacct/model/product.h"

namespace gpuacct::catalogue {

/// One card that can be bought.
struct Variant {
  Product product;
  std::vector<std::string> pci_ids;
  std::vector<std::string> other_names;  ///< Names that pick this variant without stating its parts.
  std::vector<std::string> vgpu_stems;   ///< What the names of its vGPU types begin with: `A100D` in `A100D-40C`.
  std::optional<MigGeometry> mig;
};

struct InstanceType {
  std::string product;
  std::optional<Fraction> cards;  ///< Nothing for a part of a card whose size is not published.
};

/// The content of share/catalogue.json.
struct Data {
  std::vector<Variant> variants;
  /// A cloud's accelerator types, which mean one variant there although their words do not say so.
  std::map<std::string, std::string, std::less<>> exact_names;
  /// Names that several families go by, so that only other evidence can pick one.
  std::map<std::string, std::vector<Symbol>> ambiguous_names;
  /// Words that turn a listed name into that of another card: `RTX A5000 Laptop GPU`, `Arc Pro A40`.
  std::vector<std::string> words_of_other_cards;
  std::vector<InstanceType> instance_types;
  HostIndex instance_index;  ///< By instance_key().
  /// Every way to write a family or a variant, with the spaces taken out: `rtxpro6000`, `h10080gbhbm3`.
  std::unordered_map<std::string, Product> spellings;
};

/// The one that is in use.
const Data& data();

/// An instance type without its dots, which the index would take for the start of a domain: `g5` is no `g5.xlarge`.
std::string instance_key(std::string_view type);

/// The words of a name, in lower case.
std::vector<std::string> words_of(std::string_view name);

}  // namespace gpuacct::catalogue
