#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "gpuacct/model/cluster.h"
#include "gpuacct/model/records.h"

namespace gpuacct {

/// The parts of a request, of which one reply may give only some. These numbers are stored.
enum class RequestPart : std::uint8_t { cpus, memory, gpus };
using RequestParts = std::bitset<3>;

/// Batches are numbered from 1 in the order of their collection. Files that are read without a ledger are batch 0.
using BatchId = std::int64_t;

/// One look at a cluster: what kind of thing it saw, when it was made, and for which time it is complete.
struct Observation {
  enum class Kind : std::uint8_t {
    accounting,  ///< A scheduler's record of each run of each job.
    samples,     ///< What workloads held, measured at intervals.
    machines,    ///< Virtual machines as they are, with their events.
    snapshot,    ///< The workloads that exist, with their own times. Those that are gone are not in it.
    labels,
    nodes,
    readings,
    witnesses,  ///< Nothing but those. An output of any other kind may have some too.
  };

  Kind kind = Kind::accounting;
  int rank = 0;  ///< Where samples of several ranks cover one instant, the lowest counts.
  /// It was made no earlier than `earliest`, and counts as made at `observed`. They differ if it does not say when.
  Instant earliest;
  Instant observed;
  IntervalSet covers;  ///< A snapshot covers the one second in which it was taken.
  RequestParts parts = RequestParts().set();
  std::string doubt;  ///< Why it may be incomplete; empty if nothing says so.
  /// A run that starts or ends just where this does may have been cut to the time that was asked about.
  Interval window;

  BatchId batch = 0;
  BatchId first_batch = 0;  ///< The batch that first brought these records; a file collected again keeps it.
  std::int64_t number = 0;  ///< Its place in the order of collection.

  [[nodiscard]] bool is_dated() const { return earliest == observed; }
  /// True for the kinds that say who held what.
  [[nodiscard]] bool gives_usage() const { return kind <= Kind::snapshot; }
  /// Of two reports on the same thing, that of the greater order counts.
  [[nodiscard]] auto order() const { return std::tuple(observed, first_batch, number); }
};

std::string to_string(Observation::Kind kind);
Observation::Kind parse_observation_kind(std::string_view name);

/// What one command printed, or several that make sense only together.
struct Output {
  Observation observation;
  Records records;
};

/// What one collection saw of one cluster.
struct Batch {
  Symbol cluster;
  Platform platform = Platform::kubernetes;
  std::string origin;  ///< The source or the files.
  std::vector<Output> outputs;
  /// Why it cannot stand beside other batches, though it can be read alone. Empty if it can.
  std::string unfit;

  /// A new output, taken to be made at `now`. `is_dated` says that it surely was.
  Output& add(Observation::Kind kind, Instant now, bool is_dated);
  /// A new snapshot, taken at `now`.
  Output& add_snapshot(Instant now);
  [[nodiscard]] bool has(Observation::Kind kind) const;
};

/// What the inputs of one call say of one cluster. The cluster has its snapshot and its notes, and no history yet.
struct ClusterInput {
  Cluster cluster;
  Batch batch;
};

}  // namespace gpuacct
