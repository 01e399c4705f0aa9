#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "meters.h"

namespace gpuacct::meters {

using LabelPairs = std::vector<std::pair<std::string_view, std::string_view>>;

/// Reads the series of dcgm-exporter and cAdvisor in one reply or page, in any of their spellings.
class MeterReader {
 public:
  explicit MeterReader(Intake& intake) : intake_(intake) {}

  /// One series of a range or instant query. False if it is of another kind.
  bool read(const TimeSeries& series);
  /// One sample of a page. False if it is of another kind.
  bool read(const LabelPairs& labels, Instant at, std::string_view value);
  /// Hands what was read to the drafts. False if there was nothing.
  bool finish();

 private:
  struct Series {
    Symbol cluster;
    Platform platform = Platform::host;  ///< `host` if it names no workload.
    Track track;
    bool exported = false;  ///< Its workload is in `exported_*` labels.
    Symbol space;           ///< Its plain `namespace`.
  };

  /// True for a series of these exporters. `found` is set to null if the series is of no use.
  bool describe(const LabelPairs& labels, Series*& found);
  Meters& draft(Platform platform, Symbol cluster);

  Intake& intake_;
  std::map<std::string, Series> series_;  ///< By their labels.
  std::size_t unusable_ = 0;
  bool any_ = false;
  bool in_kubernetes_ = false;
  Symbol last_cluster_;
};

}  // namespace gpuacct::meters
