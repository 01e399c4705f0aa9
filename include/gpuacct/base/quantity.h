#pragma once

#include <cstdint>
#include <string_view>

#include "gpuacct/base/fraction.h"

namespace gpuacct {

constexpr std::int64_t mebibyte = std::int64_t{1} << 20;
constexpr std::int64_t gibibyte = 1024 * mebibyte;

/// A number with an optional suffix, in Kubernetes' notation: `250m`, `240Gi`, `1k`, `1e3`.
Fraction parse_quantity(std::string_view text);

/// A quantity that counts things: whole, not negative, and at most a billion.
std::int64_t parse_count(std::string_view text);

/// `20%` or `20`, as a part of 1. It is an Error unless it is from `least` to `most` percent, and so is a bare number
/// below 1, which could be either.
Fraction parse_percent(std::string_view text, std::int64_t least, std::int64_t most);

}  // namespace gpuacct
