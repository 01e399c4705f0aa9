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

/// How one source last answered. Files have one of these for each cluster, and all of those are named `files`.
struct SourceHealth {
  enum class State : std::uint8_t {
    current,
    old,      ///< Its files can be read, and nothing has written them for too long.
    awaited,  ///< It has yet to give its first answer.
    down,
  };

  std::string name;
  Symbol part;  ///< For files, the name of their cluster, if that is known.
  /// When the source was read, or the oldest file written. Not set if it has no rows.
  std::optional<Instant> answered;
  std::vector<Symbol> clusters;
  State state = State::current;
  std::string fault;     ///< Why it is not current.
  bool partial = false;  ///< It gave its nodes and holders, but not all that `check` looks at.

  [[nodiscard]] const std::string& label() const { return part.empty() ? name : part.str(); }
  [[nodiscard]] bool is_up() const { return state <= State::old; }
  [[nodiscard]] bool is_current() const { return state == State::current; }
};

/// `current`, `stale`, `not read yet` or `down`.
std::string to_string(SourceHealth::State state);

/// One for each name, with the worst state and the oldest time of its parts.
std::vector<SourceHealth> whole_sources(const std::vector<SourceHealth>& parts);

/// A configuration that has changed and cannot be used, so that the last good one is still in force.
struct ConfigFault {
  std::string place;   ///< The file and the line.
  std::string reason;  ///< The whole message. It may quote the file, and so is not for everyone to read.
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
  [[nodiscard]] bool is_stale(Symbol cluster) const { return !source_of(cluster).is_current(); }
  [[nodiscard]] bool all_current() const;
  /// All is current, the configuration is in force, and no count is missing or in doubt.
  [[nodiscard]] bool is_complete() const;

  Instant at;
  TimeZone zone;
  std::string currency;
  std::vector<Cluster> clusters;
  std::vector<SourceHealth> sources;
  std::optional<ConfigFault> config_fault;
  Notes notes;
  std::vector<Stock> stocks;
  std::vector<Holder> holders;
  std::vector<Holder> waiting;
  std::vector<ClusterFinding> findings;
};

/// The name of a Slurm job, whose id is a number. Empty for other workloads.
std::string_view job_name_of(const Holding& holding);

/// Two decimals at most, and `?` for what is unknown.
std::string figure(const std::optional<Fraction>& number);

}  // namespace gpuacct
