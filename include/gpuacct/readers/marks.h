#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/base/interval.h"
#include "gpuacct/model/finding.h"
#include "gpuacct/model/holding.h"

namespace gpuacct {

/// What a workload's labels, tags or comment say about cleaning it up: keep it, or let it expire.
struct Marks {
  bool keep = false;
  std::optional<Instant> expires;  ///< Also unset if the date cannot be read, which is not an error.
  std::string unreadable;          ///< A date that cannot be read, as written.

  /// Adds further marks of the same workload. It is kept if any mark says so, and the earliest date counts.
  void add(const Marks& other);
};

/// `keep` is unset if there is no keep mark. Any value other than `false`, in any letter case, means keep. Dates are
/// UTC.
Marks read_marks(std::optional<std::string_view> keep, std::string_view expires);

/// A finding that says that the mark `key` on an object has a `text` that is not a date.
Finding unreadable_expiry(Symbol project, std::string_view name, Symbol kind, std::string_view key,
                          std::string_view text);

/// Adds that finding for a holding. Does nothing if `unreadable` is empty.
void report_expiry(const Holding& holding, std::string_view key, std::string_view unreadable,
                   std::vector<Finding>& findings);

}  // namespace gpuacct
