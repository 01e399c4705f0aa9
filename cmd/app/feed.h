#pragma once

#include <chrono>
#include <future>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "app/answers.h"
#include "gpuacct/checks/overview.h"

namespace gpuacct::cmd {

/// The clusters, health and notes of all feeds.
struct Gathered {
  std::vector<Cluster> clusters;
  std::vector<SourceHealth> health;
  Notes notes;
};

/// One source, or some files that are read together. Each feed is read on its own thread, so a slow one does not delay
/// the others. It keeps the last good rows of each cluster. The destructor waits for a reading that is under way.
class Feed {
 public:
  using Clock = std::chrono::steady_clock;

  struct Limits {
    Seconds interval = 0;
    Seconds stale_after = 0;  ///< Of files; 0 for never.
    bool finds_idle = false;
  };

  Feed(Source source, Limits limits) : source_(std::move(source)), limits_(limits) {}
  /// `cluster` is the name that all of the operands give, or empty.
  Feed(std::vector<std::string> paths, Symbol cluster, Limits limits)
      : paths_(std::move(paths)), cluster_(cluster), limits_(limits) {}

  /// Not set for a feed of files.
  [[nodiscard]] const std::optional<Source>& source() const { return source_; }
  /// After a change of the configuration: it is read again at once.
  void renew(const std::optional<Source>& source);

  /// Begins a reading, unless one is under way or the pause after the last has not passed.
  void start(const Context& context);
  /// True if the last `start` came before the end of the pause, as it does for a source that answers slowly.
  [[nodiscard]] bool is_behind() const { return is_behind_; }
  [[nodiscard]] bool is_busy() const { return asking_.valid() || asking_idle_.valid(); }
  /// True while a reading that started at or after `then` is under way.
  [[nodiscard]] bool is_busy_since(Clock::time_point then) const { return is_busy() && started_ >= then; }
  /// Stores the answers that have arrived, and returns true if there were any.
  bool take(ExpectedFiles& expected, Filter filter);

  [[nodiscard]] bool has_nodes() const;
  /// Adds its rows, health and notes to `all`. `lacks_nodes` is true if no feed of files has any nodes.
  void report(Instant now, const ExpectedFiles& expected, bool lacks_nodes, Filter filter, Gathered& all) const;

 private:
  struct Kept {
    std::optional<Cluster> cluster;  ///< Not set until the cluster has been read successfully.
    Instant at;
    std::string oldest_file;
    std::string fault;
  };

  void take_from_source(Answer& answer);
  void take_from_files(Answer& answer, ExpectedFiles& expected, Filter& filter);
  [[nodiscard]] std::vector<Symbol> expected_clusters(const ExpectedFiles& expected) const;
  /// The health of the feed itself, whatever that of each cluster.
  [[nodiscard]] SourceHealth health() const;
  [[nodiscard]] SourceHealth health_of(Symbol cluster, SourceHealth whole, Instant now) const;
  void add_rows(const Cluster& cluster, bool is_up, Gathered& all) const;

  std::optional<Source> source_;
  std::vector<std::string> paths_;
  Symbol cluster_;
  Limits limits_;
  PipedText piped_;

  Clock::time_point started_;
  Clock::time_point due_;
  Clock::time_point idle_due_;
  bool is_outdated_ = false;  ///< The reading that is under way has an earlier configuration.
  bool has_tried_ = false;
  bool is_behind_ = false;
  std::optional<Clock::duration> usual_;  ///< How long the last good reading took.

  std::map<Symbol, Kept> kept_;
  std::string fault_;
  Notes notes_;
  bool partial_ = false;
  IdleAnswer idle_;

  // These come last, so that their threads have ended before the rest is destroyed.
  std::future<Answer> asking_;
  std::future<IdleAnswer> asking_idle_;
};

}  // namespace gpuacct::cmd
