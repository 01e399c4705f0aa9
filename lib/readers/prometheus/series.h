#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "metrics.h"
#include "step.h"

namespace gpuacct::prometheus {

struct Names;

/// Reads the series of one reply or collector file. Their runs wait until the step is known.
class SeriesReader {
 public:
  /// `cluster` is the name that the file gives, if any; else a series' own `cluster` label counts.
  SeriesReader(Intake& intake, Origin origin, Symbol cluster) : intake_(intake), origin_(origin), cluster_(cluster) {}

  /// `resource` is what a series without that label asks for.
  void read(const TimeSeries& series, std::string_view resource = "");
  /// Hands what was read to the drafts. Unless the reply `had_readings`, it is an Error if all was of other metrics.
  void finish(std::optional<Seconds> stated_step, bool had_readings = false);

 private:
  enum class Metric : std::uint8_t {
    request,
    phase,
    labels,
    pod_labels,
    capacity,
    unknown_capacity,
    info,
    hint,
    other
  };
  struct Series {
    Metric metric = Metric::other;
    Metrics* metrics = nullptr;
    RequestSpan span;
    std::shared_ptr<const kubernetes::Labels> labels;
    Symbol pod_labels;
    Symbol detail;  ///< A phase, or the subject of a hint.
    bool is_claim = false;
    bool counts = true;  ///< False if it is only a sign of life.
    bool node_exported = false;
  };

  struct Run {
    std::size_t series = 0;
    SampleRun samples;  ///< Its text has gone.
    Symbol value;
  };

  Series describe(Value labels, std::string_view resource);
  void describe_request(const Names& names, Series& series) const;
  static void describe_other(const Names& names, Value labels, Series& series);
  std::shared_ptr<const kubernetes::Labels> shared(kubernetes::Labels labels);
  bool is_amount(Symbol value, Metrics& metrics);
  static void add(const Series& series, const Run& run, Interval when);
  static void add_phase(const Series& series, const Run& run, Interval when);

  Intake& intake_;
  Origin origin_;
  Symbol cluster_;
  StepFinder steps_;
  std::vector<Series> series_;
  std::vector<Run> runs_;
  std::map<kubernetes::Labels, std::shared_ptr<const kubernetes::Labels>> label_sets_;
  std::vector<bool> valid_amounts_;  ///< By the symbol's id.
  std::set<std::string> other_metrics_;
  bool any_known_ = false;
  /// Where the exporters of the requests run, if the scrape adds that as `node`. A pod without a node of its own has
  /// it.
  std::set<Symbol> exporter_nodes_;
};

}  // namespace gpuacct::prometheus
