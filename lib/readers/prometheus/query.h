#pragma once

#include <functional>
#include <string>

#include "gpuacct/base/error.h"
#include "gpuacct/readers/source.h"

namespace gpuacct::prometheus {

/// A range query that can be asked in parts.
struct Query {
  /// The PromQL, given the label matchers (perhaps none) that every selector in it must have, each after a comma.
  std::function<std::string(const std::string& matchers)> text;
  /// A label by which its series can be divided, for when even one instant is too much for the server.
  std::string divide_by = "pod";
};

/// Even the smallest piece of a query was over a limit, or its pieces kept timing out.
struct TooLarge : Error {
  using Error::Error;
};

/// Thanos gives as warnings the remarks on a query that Prometheus gives as `infos`. They do not say that data is
/// missing.
inline bool is_advice(std::string_view warning) { return warning.starts_with("PromQL info"); }

/// The replies for the samples at multiples of `step` in `window`, one after another; empty if there are none.
/// A query that is over one of the server's limits, or takes too long, is asked in pieces. A reply with a warning is an
/// Error.
std::string query_range(const Source& source, const Query& query, Interval window, Seconds step);

}  // namespace gpuacct::prometheus
