#include "strangers.h"

#include <algorithm>

#include "gpuacct/base/text.h"
#include "gres.h"

namespace gpuacct::slurm {
namespace {

using Words = std::initializer_list<std::string_view>;

bool has_any(std::string_view name, Words parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(name, part); });
}

/// The letters that the name begins with.
std::string_view stem_of(std::string_view name) { return {name.begin(), std::ranges::find_if_not(name, is_letter)}; }

/// `a100`, `mi250x`, `t4`.
bool is_model(std::string_view name) {
  const std::string_view stem = stem_of(name);
  const Words series{"a", "b", "gb", "gh", "h", "k", "l", "mi", "p", "t", "v"};
  const auto digits = std::ranges::count_if(name.substr(stem.size(), 2), is_digit);
  return name == "t4" || name == "l4" || (std::ranges::count(series, stem) > 0 && digits == 2);
}

/// True for a GRES that measures or describes a GPU that is counted under another name, such as `gpumem`.
bool describes_a_gpu(std::string_view name) {
  return has_any(name,
                 {"mem", "ram", "util", "freq", "clock", "power", "energy", "temp", "mode", "excl", "arch", "_cc"});
}

std::optional<Witness::Kind> kind_of(std::string_view written) {
  const std::string name = lower(written);
  if (describes_a_gpu(name)) return std::nullopt;
  const std::string_view stem = stem_of(name);
  if (has_any(name, {"gpu", "nvidia", "tesla", "geforce", "quadro", "radeon", "instinct", "rtx", "gtx", "cuda"}) ||
      std::ranges::count(Words{"mig", "dcu", "gcd", "shard", "shards", "mps"}, stem) > 0 || is_model(name))
    return Witness::Kind::unread;
  const Words others{"tpu", "npu", "ipu", "hpu", "mlu", "xpu", "mic", "ve", "fpga"};
  if (std::ranges::count(others, stem) > 0 || has_any(name, {"gaudi", "habana", "neuron", "trainium", "ascend"}))
    return Witness::Kind::accelerator;
  return std::nullopt;
}

/// `type` is the part after the name: a GRES of any name whose type is `a100` is a GPU.
void add(std::string_view name, std::string_view type, std::string_view source, std::vector<Witness>& found) {
  auto kind = kind_of(name);
  if (!kind && !describes_a_gpu(lower(name)) && is_model(lower(type))) kind = Witness::Kind::unread;
  if (!kind) return;
  const Witness witness{.kind = *kind, .subject = Symbol(name), .source = Symbol(source)};
  if (std::ranges::count(found, witness) == 0) found.push_back(witness);
}

}  // namespace

std::vector<Witness> strangers_in_gres(std::string_view list, std::string_view source) {
  std::vector<Witness> found;
  for (std::string_view item : split_outside(list, ',', '(', ')')) {
    if (!strip_prefix(item, "gres/")) strip_prefix(item, "gres:");
    const std::string_view name = item.substr(0, item.find_first_of(":=("));
    if (!unit_of(name, "") && !contains(item, ":no_consume") && !before(item, "(").ends_with(":0"))
      add(name, before(after(item, ":"), ":"), source, found);
  }
  return found;
}

std::vector<Witness> strangers_in_tres(std::string_view list, std::string_view source) {
  std::vector<Witness> found;
  for (const std::string_view entry : split(list, ',')) {
    std::string_view key = before(before(entry, "="), ":");
    const bool is_gres = strip_prefix(key, "gres/");
    if (after(entry, "=") == "0" || key.starts_with("license/") || (is_gres && unit_of(key, ""))) continue;
    add(key, after(before(entry, "="), ":"), source, found);
  }
  return found;
}

}  // namespace gpuacct::slurm
