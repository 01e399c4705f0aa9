#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/catalogue/mig.h"
#include "gpuacct/model/product.h"

/// What is known of GPU products: share/catalogue.json, compiled in.
namespace gpuacct::catalogue {

struct Data;

/// The text of the catalogue that is compiled in.
std::string_view built_in();

/// While this object exists, the thread uses another catalogue, such as the one frozen with a closed month. An empty
/// text changes nothing.
class InUse {
 public:
  explicit InUse(std::string_view text);
  InUse(const InUse&) = delete;
  InUse& operator=(const InUse&) = delete;
  ~InUse();

 private:
  const Data* previous_;
};

/// The parts of a GPU's name, such as `NVIDIA-A100-SXM4-40GB-MIG-1g.5gb-SHARED`, `a100_3g.20gb` or `GRID_T4-2Q`.
struct Name {
  std::optional<Product> product;  ///< Nothing if the name is only a profile. An unlisted product is kept as written.
  Symbol mig;                      ///< unsized_mig() if it shows a slice and no profile: `a100_mig`, `a100_10gb`.
  bool shared = false;
  int vgpu_gb = 0;  ///< The memory of a vGPU type.
};

/// Compares whole words without case, so A10 is never A100. A part that only one variant has is filled in.
Name read_name(std::string_view name);

/// True if the name is a card's and says nothing else: `A100-SXM4` and `tesla_v100`, but not `a100-nic` or `bm.h100`.
bool is_plain_name(std::string_view name);

/// A word in the name of a listed card that is none of its parts, and so is ignored: `smx4` in `A100-SMX4`.
std::optional<std::string> stray_word(std::string_view name);

/// What an instance type or a PCI id (`10de:20b0`) implies.
struct Implied {
  Product product;
  std::optional<Fraction> cards;  ///< For an instance type; below 1 for a part of a card.
  bool partial = false;           ///< The machine has a part of a card.
};
std::optional<Implied> implied_by(std::string_view hint);

/// `product` with the parts that `evidence` adds, if the two agree; else `product`.
Product narrow(const Product& product, const Product& evidence);
/// The parts that two products have in common; nothing if they are of different families.
std::optional<Product> common(const Product& left, const Product& right);
std::optional<Product> common(const std::optional<Product>& left, const std::optional<Product>& right);

bool is_listed(const Product& product);
/// The PCI vendor id; empty for an unlisted product.
Symbol vendor_of(const Product& product);
std::vector<std::string> model_names();
/// The listed family or variant that a name outside the catalogue is most likely a typo for.
std::optional<std::string> nearest_name(std::string_view name);

/// The geometries of the variants that `product` may be. For an unknown or unlisted product, all of them.
std::vector<const MigGeometry*> geometries(const std::optional<Product>& product);
/// The part of a card that a slice is; nothing if that depends on what is not known of the product.
std::optional<Fraction> mig_share(const std::optional<Product>& product, Symbol profile);

}  // namespace gpuacct::catalogue
