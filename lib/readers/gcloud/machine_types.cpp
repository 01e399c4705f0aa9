#include "machine_types.h"

#include <algorithm>
#include <array>

#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"

namespace gpuacct::gcloud {
namespace {

/// The MiB for each vCPU of some series' `standard`, `highmem` and `highcpu` types; 0 where that varies.
struct Series {
  std::string_view names;
  std::array<std::int64_t, 3> memory;
};
constexpr std::array<std::string_view, 3> kinds{"standard", "highmem", "highcpu"};
constexpr std::array all_series{Series{"n1", {3840, 6656, 0}}, Series{"e2 n2 n2d", {4096, 8192, 1024}},
                                Series{"c2d c3 n4", {4096, 8192, 2048}}, Series{"c2 t2a t2d g2", {4096, 0, 0}}};

}  // namespace

VmSize size_of_type(Symbol type) {
  VmSize size{.type = type};
  const std::vector<std::string_view> parts = split(type.str(), '-');
  const auto number = [&](std::ptrdiff_t place) {
    return place < std::ssize(parts) ? to_integer(parts[static_cast<std::size_t>(place)]).value_or(0) : 0;
  };
  // `n2-custom-8-32768`, or for the first series `custom-8-32768`.
  if (const auto custom = std::ranges::find(parts, "custom") - parts.begin(); custom < std::ssize(parts)) {
    size.cpus = number(custom + 1);
    size.memory = Fraction(number(custom + 2)) * mebibyte;
    return size;
  }
  const auto* const kind = parts.size() < 3 ? kinds.end() : std::ranges::find(kinds, parts[1]);
  if (kind == kinds.end()) return size;
  size.cpus = number(2);
  // Bare-metal types, and one of the largest types, do not have their series' usual memory per vCPU.
  if (parts.back() == "metal") return size;
  if (type.str() == "n2-highmem-128") {
    size.memory = Fraction(864 * 1024) * mebibyte;
    return size;
  }
  for (const Series& series : all_series) {
    if (std::ranges::count(words(series.names), parts[0]) > 0)
      size.memory = size.cpus * series.memory.at(static_cast<std::size_t>(kind - kinds.begin())) * mebibyte;
  }
  return size;
}

}  // namespace gpuacct::gcloud
