#include "gpuacct/input/time_series.h"

#include <algorithm>
#include <vector>

#include "gpuacct/base/scan.h"
#include "gpuacct/base/text.h"
#include "json_extent.h"

namespace gpuacct {
namespace {

/// Adds a sample that is not before the last.
void fold(std::vector<SampleRun>& runs, std::int64_t millis, std::string_view value) {
  if (!runs.empty() && runs.back().value == value) {
    SampleRun& run = runs.back();
    if (run.count == 1) run.stride_millis = millis - run.first_millis;
    if (run.stride_millis != 0 && run.millis(run.count) == millis) {
      ++run.count;
      return;
    }
  }
  runs.push_back({.first_millis = millis, .value = value});
}

/// Reads a series in its usual spelling without a tree of its samples, which are nine tenths of a metrics file: whole
/// seconds in rising order, and values with no escapes. It accepts nothing that is not valid JSON, and leaves every
/// other spelling, and every error, to the JSON parser.
class Shortcut {
 public:
  explicit Shortcut(std::string_view text) : rest_(text) {}

  /// The text of the labels, which is not checked; empty if the series is not in the usual spelling.
  std::string_view read(std::vector<SampleRun>& runs) {
    if (!take('{') || !take_key("\"metric\"") || !rest_.starts_with('{')) return {};
    const std::string_view labels = rest_.substr(0, json_extent(rest_));
    rest_.remove_prefix(labels.size());
    const bool usual = take(',') && take_key("\"values\"") && take('[') && take('[') && take_samples(runs) &&
                       take(']') && take('}') && rest_.empty();
    return usual ? labels : std::string_view();
  }

 private:
  /// With the space around it.
  bool take(char mark) {
    if (!take_json_mark(rest_, mark)) return false;
    skip_json_space(rest_);
    return true;
  }

  bool take_key(std::string_view quoted) { return strip_prefix(rest_, quoted) && take(':'); }

  /// From the first sample's time to the last one's bracket.
  bool take_samples(std::vector<SampleRun>& runs) {
    for (std::int64_t last = 0;;) {
      const std::int64_t seconds = leading_epoch(rest_);
      if (seconds <= last) return false;
      rest_.remove_prefix(epoch_digits);
      const char* const start = rest_.data();
      if (!take(',') || !strip_prefix(rest_, "\"")) return false;
      const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
      const std::string_view value(rest_.begin(), std::ranges::find_if_not(rest_, is_plain));
      rest_.remove_prefix(value.size());
      if (!strip_prefix(rest_, "\"") || !take(']')) return false;
      fold(runs, seconds * 1000, value);
      if (!take(',')) return true;
      if (!take('[')) return false;
      last = take_repeats({start, rest_.data()}, seconds, runs.back());
    }
  }

  /// Takes the samples that go on with a run: each a stride later, and followed by the very text that the last time
  /// was. Returns the last time.
  std::int64_t take_repeats(std::string_view between, std::int64_t last, SampleRun& run) {
    const std::int64_t stride = run.stride_millis / 1000;
    std::string_view rest = rest_;
    std::int64_t count = 0;
    while (stride != 0 && leading_epoch(rest) == last + stride &&
           starts_with_short(rest.substr(epoch_digits), between)) {
      rest.remove_prefix(epoch_digits + between.size());
      last += stride;
      ++count;
    }
    rest_ = rest;
    run.count += count;
    return last;
  }

  static constexpr std::size_t epoch_digits = 10;
  std::string_view rest_;
};

void fold_all(Value series, std::vector<SampleRun>& runs) {
  std::vector<Value::Sample> samples;
  if (series["values"].exists()) {
    for (const Value sample : series["values"].items()) samples.push_back(sample.sample());
  } else if (series["value"].exists()) {
    samples.push_back(series["value"].sample());
  }
  if (!std::ranges::is_sorted(samples, {}, &Value::Sample::millis))
    std::ranges::stable_sort(samples, {}, &Value::Sample::millis);
  runs.clear();
  for (const auto& [millis, value] : samples) fold(runs, millis, value);
}

}  // namespace

void with_time_series(std::string_view text, const std::function<void(const TimeSeries&)>& use) {
  std::vector<SampleRun> runs;
  if (const std::string_view labels = Shortcut(text).read(runs); !labels.empty()) {
    if (try_json(labels, [&](Value parsed) { use({parsed, true, runs}); })) return;
  }
  with_json(text, [&](Value series) {
    fold_all(series, runs);
    use({series["metric"], series["values"].exists(), runs});
  });
}

}  // namespace gpuacct
