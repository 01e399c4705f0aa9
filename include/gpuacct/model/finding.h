#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/base/symbol.h"

namespace gpuacct {

enum class Severity : std::uint8_t { info, warning, error };

/// In the order of Severity.
const std::vector<std::string>& severity_names();
std::string to_string(Severity severity);
Severity parse_severity(std::string_view name);

/// Something that needs attention. Readers make the findings that need a platform's knowledge, and `check` makes the
/// rest.
struct Finding {
  Symbol check;  ///< A stable name, in lower case with hyphens: `labels-missing`.
  Severity severity = Severity::warning;
  std::string subject;  ///< A node, or `project/name`.
  std::string message;  ///< What is wrong, in one line.
  std::string fix;      ///< A command where there is one, else what to do.

  /// For the filters. A finding that names no project is dropped by --project, and likewise for the nodes.
  Symbol project;
  Symbol nodes;  ///< A hostlist.
  /// The id of a Holding of `project`, if stopping it is the fix. `reclaim` then stops its owner, unless that is marked
  /// to keep.
  std::string holding;
};

}  // namespace gpuacct
