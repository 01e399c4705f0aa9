#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/checks/checks.h"
#include "gpuacct/inventory/holders.h"
#include "gpuacct/inventory/inventory.h"

/// What `top`, `dashboard` and `watch` look at: the rows of `inventory`, `holders` and `check`, and how old they are.
namespace gpuacct {

constexpr std::string_view files_source = "files";

/// How one source, or the files together, last answered.
struct SourceHealth {
  std::string name;
  std::optional<Instant> answered;  ///< When its clusters were read; nothing if they never were.
  std::vector<Symbol> clusters;
  std::string fault;     ///< Why the last attempt failed; empty if it did not.
  bool partial = false;  ///< It gave its nodes and holders, but not all that `check` looks at.

  [[nodiscard]] bool is_up() const { return fault.empty(); }
};

/// A source that is down keeps the clusters that it last gave. The rows point into `clusters`, so it is never copied.
struct Overview {
  /// With `counts` there are no holders and no findings, nor notes on what they would need.
  enum class Depth : std::uint8_t { counts, all };

  Overview(std::vector<Cluster> read, std::vector<SourceHealth> health, const Terms& terms, const CheckOptions& options,
           Filter filter, Notes from_reading, Depth depth);
  Overview(const Overview&) = delete;
  Overview& operator=(const Overview&) = delete;

  /// The source that gave the cluster.
  [[nodiscard]] const SourceHealth& source_of(Symbol cluster) const;
  [[nodiscard]] bool is_stale(Symbol cluster) const { return !source_of(cluster).is_up(); }
  [[nodiscard]] bool all_up() const;

  Instant at;
  TimeZone zone;
  std::string currency;
  std::vector<Cluster> clusters;
  std::vector<SourceHealth> sources;
  Notes notes;
  std::vector<Stock> stocks;
  std::vector<Holder> holders;
  std::vector<Holder> waiting;
  std::vector<ClusterFinding> findings;
};

/// Two decimals at most, and `?` for what is unknown.
std::string figure(const std::optional<Fraction>& number);

}  // namespace gpuacct
