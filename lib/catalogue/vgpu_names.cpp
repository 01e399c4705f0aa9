#include "vgpu_names.h"

#include <algorithm>
#include <set>
#include <span>

#include "catalogue_data.h"
#include "gpuacct/base/format.h"
#include "gpuacct/base/text.h"
#include "gpuacct/model/unit.h"

namespace gpuacct::catalogue {
namespace {

using Words = std::span<const std::string>;

/// What follows the stem: `40C`, or `3-40C` on a MIG slice.
struct Size {
  int compute = 0;  ///< The compute slices of the MIG instance; 0 on a card that is not split.
  int gb = 0;
  std::string series;  ///< Empty in the types for cloud gaming, such as `NVIDIA A10-8`.
};

std::optional<Size> read_size(Words words) {
  static const std::set<std::string_view> all_series{"", "a", "b", "b4", "c", "cme", "q"};
  Size size;
  if (words.size() > 1 && words[0].size() == 1 && is_digit(words[0].front()) && is_digit(words[1].front())) {
    size.compute = words[0].front() - '0';
    words = words.subspan(1);
  }
  if (words.empty()) return std::nullopt;
  const std::string digits = words[0].substr(0, words[0].find_first_not_of("0123456789"));
  size.series = words[0].substr(digits.size());
  if (digits.empty() || digits.size() > 3 || !all_series.contains(size.series)) return std::nullopt;
  if (size.series.empty() && words.size() > 1) return std::nullopt;
  size.gb = static_cast<int>(to_integer(digits).value_or(0));
  return size;
}

/// The variant whose stem the words end in.
const Variant* variant_with_stem(Words words) {
  for (; !words.empty(); words = words.subspan(1)) {
    const std::string glued = join(std::vector(words.begin(), words.end()), "");
    for (const Variant& variant : data().variants) {
      const auto is_it = [&](const std::string& stem) { return join(words_of(stem), "") == glued; };
      if (std::ranges::any_of(variant.vgpu_stems, is_it)) return &variant;
    }
  }
  return nullptr;
}

bool is_brand(const std::string& word) { return word == "nvidia" || word == "grid" || word == "geforce"; }

/// A bare number may be anything in a name that a site chose, so it counts only in a name that is the driver's.
bool is_gaming_type(Words words, const Product& product, int gb) {
  const auto family =
      std::ranges::count(data().variants, product.key, [](const Variant& variant) { return variant.product.key; });
  return is_brand(words.front()) && family == 1 && gb > 0 && gb < product.memory_gb && product.memory_gb % gb == 0;
}

std::optional<Name> part_of(const Variant& variant, const Size& size) {
  const int card_gb = variant.product.memory_gb;
  const Symbol profile(fmt::format("{}g.{}gb{}", size.compute, size.gb, size.series == "cme" ? "+me" : ""));
  if (variant.mig && variant.mig->find(profile) != nullptr) return Name{.product = variant.product, .mig = profile};
  // A type with less than 1 GB is called 0, which does not say how much of the card it is.
  if (size.gb == 0) return Name{.product = variant.product, .mig = unsized_mig()};
  // The largest type of a GB200 is named for 189 GB, of which the card offers 186.
  if (size.gb > card_gb + (card_gb / 20)) return std::nullopt;
  // Several vGPUs may share one slice, and each then has its memory's part of the card, as without MIG.
  return Name{.product = variant.product, .vgpu_gb = std::min(size.gb, card_gb)};
}

}  // namespace

std::optional<Name> read_vgpu_name(std::string_view name) {
  const std::vector<std::string> all = words_of(name);
  const Words words(all);
  for (std::size_t cut = 1; cut < words.size(); ++cut) {
    const std::optional<Size> size = read_size(words.subspan(cut));
    const Variant* const variant = size ? variant_with_stem(words.first(cut)) : nullptr;
    if (variant == nullptr) continue;
    if (size->series.empty() && !is_gaming_type(words, variant->product, size->gb)) return std::nullopt;
    return part_of(*variant, *size);
  }
  return std::nullopt;
}

int unlisted_vgpu_gb(std::string_view name) {
  // A month that was closed with a catalogue without vGPU types keeps its figures.
  if (std::ranges::all_of(data().variants, [](const Variant& variant) { return variant.vgpu_stems.empty(); })) return 0;
  const std::vector<std::string> all = words_of(name);
  if (all.size() < 3 || !is_brand(all.front())) return 0;
  const std::optional<Size> size = read_size(Words(all).last(1));
  const auto has_digit = [](const std::string& word) { return std::ranges::any_of(word, is_digit); };
  const bool has_stem = std::ranges::any_of(Words(all).first(all.size() - 1), has_digit);
  // A GeForce card has a number for its name, and a type for cloud gaming has a stem such as T10x.
  const std::string& stem = all[all.size() - 2];
  const bool is_for_gaming =
      all.front() == "grid" || (all.front() == "geforce" && stem.starts_with('t') && has_digit(stem));
  return size && has_stem && (!size->series.empty() || is_for_gaming) ? size->gb : 0;
}

}  // namespace gpuacct::catalogue
