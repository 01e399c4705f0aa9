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
  std::optional<Instant> expires;  ///< Nothing also if the date cannot be read, which is no error.
  std::string unreadable;          ///< Such a date, as written.

  /// Adds further marks of the same workload. It is kept if any mark says so, and the earliest date counts.
  void add(const Marks& other);
};

/// `keep` is nothing if there is no such mark; any value but `false`, in any letter case, keeps. A date is in UTC.
Marks read_marks(std::optional<std::string_view> keep, std::string_view expires);

/// The finding that the mark `key` on the `kind` called `name` has a `text` that is no date.
Finding unreadable_expiry(Symbol project, std::string_view name, Symbol kind, std::string_view key,
                          std::string_view text);

/// Adds it for a holding whose mark `key` is `unreadable`, unless that is empty.
void report_expiry(const Holding& holding, std::string_view key, std::string_view unreadable,
                   std::vector<Finding>& findings);

}  // namespace gpuacct
