#include "gpuacct/model/product.h"

#include <array>

namespace gpuacct {
namespace {

/// The form SXM covers SXM4, and an unstated form covers every form.
bool form_covers(Symbol general, Symbol exact) { return exact.str().starts_with(general.str()); }

}  // namespace

bool Product::covers(const Product& other) const {
  return key == other.key && form_covers(form, other.form) && (memory_gb == 0 || memory_gb == other.memory_gb);
}

bool Product::agrees(const Product& other) const {
  return key == other.key && (form_covers(form, other.form) || form_covers(other.form, form)) &&
         (memory_gb == 0 || other.memory_gb == 0 || memory_gb == other.memory_gb);
}

std::string to_string(ProductSource source) {
  constexpr std::array names{"reported", "hosts", "inferred", "unknown"};
  return names.at(static_cast<std::size_t>(source));
}

}  // namespace gpuacct
