#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "gpuacct/model/usage.h"

/// Slurm's three ways to write resources: GRES, requests and TRES.
namespace gpuacct::slurm {

/// The unit behind a GRES name and type. Nothing unless the name is exactly gpu, shard or mps.
std::optional<Unit> unit_of(std::string_view name, std::string_view type);

struct GresItem {
  Unit unit;
  std::int64_t count = 0;
  /// For shards and MPS in use: how many GPUs they are on.
  std::optional<std::int64_t> touched;
  /// Up to 23.02 a node's used shards and MPS are printed as the number of GPUs touched, with their indexes.
  bool indexed = false;
};

/// The GPU items of `gpu:p100:6(S:0),gpu:rtx:2(S:0),gpumem:128G`, with those of one type added up.
/// Requests (`gres/gpu:a100:2`, `gres:gpu`) are read too; a missing count is 1.
std::vector<GresItem> parse_gres(std::string_view list);

/// The items that are not 0.
std::vector<Claim> to_claims(const std::vector<GresItem>& items);

/// The value of a TRES entry. Memory is in MiB unless it has a suffix, and comes back in bytes.
Fraction parse_tres_amount(std::string_view key, std::string_view value);

/// Collects the entries of a TRES list. `gres/gpu` is the total and typed keys break it down, so they never add up.
class Tres {
 public:
  /// `billing=21,cpu=1,gres/gpu:p100=2,gres/gpu=2,mem=1000M`.
  static Tres parse(std::string_view list);
  /// Memory is in MiB unless it has a suffix.
  void add(std::string_view key, std::string_view value);

  /// True if the list has an entry that counts this unit, even at 0.
  [[nodiscard]] bool tracks(const Unit& unit) const;
  [[nodiscard]] bool tracks_exactly(const Unit& unit) const;
  /// Typed claims, and an untyped one for what the total has beyond them.
  [[nodiscard]] std::vector<Claim> claims() const;
  [[nodiscard]] Request request() const { return {cpus_, memory_, claims(), billing_}; }

 private:
  Fraction cpus_;
  Fraction memory_;
  std::optional<Fraction> billing_;
  std::vector<GresItem> items_;
};

}  // namespace gpuacct::slurm
