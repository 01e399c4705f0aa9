#include "gpuacct/model/unit.h"

#include <array>

#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

constexpr std::array<std::string_view, 5> sharing_names{"", "replica", "shard", "mps", "vgpu"};

bool is_joint(char c) { return c == '.' || c == '_' || c == '-' || c == ' ' || c == '+'; }

/// Takes digits and then `unit` off the front of `text`; returns the digits, or nothing.
std::string_view take_amount(std::string_view& text, std::string_view unit) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  if (digits.empty() || digits.size() > 3 || !text.substr(digits.size()).starts_with(unit)) return {};
  text.remove_prefix(digits.size() + unit.size());
  return digits;
}

/// Takes off a suffix that does not change a MIG profile's size, such as `+me`, in any spelling. Returns NVIDIA's
/// spelling.
std::string_view take_variant(std::string_view& text) {
  if (text.empty() || !is_joint(text.front())) return {};
  std::string_view rest = text.substr(1);
  std::string_view variant;
  if (strip_prefix(rest, "me.all") || strip_prefix(rest, "me_all")) {
    variant = "+me.all";
  } else if (strip_prefix(rest, "me")) {
    variant = text.front() == '-' ? "-me" : "+me";
  } else if (strip_prefix(rest, "gfx")) {
    variant = "+gfx";
  }
  if (variant.empty() || (!rest.empty() && !is_joint(rest.front()))) return {};
  text = rest;
  return variant;
}

}  // namespace

std::string to_string(Sharing sharing) { return std::string(sharing_names.at(static_cast<std::size_t>(sharing))); }

std::optional<Sharing> parse_sharing(std::string_view word) {
  for (std::size_t index = 1; index < sharing_names.size(); ++index) {
    if (word == sharing_names.at(index)) return static_cast<Sharing>(index);
  }
  return std::nullopt;
}

Symbol unsized_mig() {
  static const Symbol profile("mig");
  return profile;
}

MigName split_mig(std::string_view name) {
  const std::string folded = lower(name);
  for (std::size_t start = 0; start < folded.size(); ++start) {
    if (start > 0 && !is_joint(folded[start - 1])) continue;
    std::string_view text = std::string_view(folded).substr(start);
    std::string profile;
    if (const std::string_view instances = take_amount(text, "c"); !instances.empty()) {
      if (!strip_prefix(text, ".") && !strip_prefix(text, "_")) continue;
      profile.append(instances).append("c.");
    }
    const std::string_view compute = take_amount(text, "g");
    if (compute.size() != 1 || text.empty()) continue;
    if (is_joint(text.front())) text.remove_prefix(1);
    const std::string_view memory = take_amount(text, "gb");
    if (memory.empty()) continue;
    profile.append(compute).append("g.").append(memory).append("gb").append(take_variant(text));

    std::size_t end = start;
    const auto drop_joint = [&] { end -= end > 0 && is_joint(folded[end - 1]) ? 1U : 0U; };
    drop_joint();
    if (std::string_view(folded).substr(0, end).ends_with("mig")) {
      end -= 3;
      drop_joint();
    }
    return {std::string(name.substr(0, end)).append(name.substr(name.size() - text.size())), Symbol(profile)};
  }
  return {std::string(name), {}};
}

void Cut::share(Sharing how, std::int64_t count) {
  sharing = how;
  sharers = count;
  sharing_stated = count != 0;
}

Symbol Cut::profile() const { return sharing != Sharing::none ? Symbol(to_string(sharing)) : mig; }

Fraction units_of(const std::vector<Claim>& claims) {
  Fraction units;
  for (const Claim& claim : claims) units += claim.units;
  return units;
}

Fraction units_without_overlays(const std::vector<Claim>& claims) {
  Fraction units;
  for (const Claim& claim : claims) units += claim.unit.overlay ? 0 : claim.units;
  return units;
}

}  // namespace gpuacct
