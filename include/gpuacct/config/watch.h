#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/base/interval.h"
#include "gpuacct/model/finding.h"
#include "gpuacct/products/filter.h"

namespace gpuacct {

/// Something to be told of. It is judged for each cluster by itself.
struct WatchRule {
  enum class Kind : std::uint8_t { free, node_available, unsold, finding, source_down };

  Kind kind = Kind::source_down;
  Fraction threshold;     ///< Whole cards for `free`, per cent for `unsold`.
  bool one_node = false;  ///< The free cards must be in one node.
  Severity severity = Severity::warning;
  Filter::Values scope;
  Seconds lasting = 0;           ///< It starts once it has held for so long.
  Seconds settle = 10 * minute;  ///< It ends once it has not held for so long, which keeps a flapping value quiet.
};

struct Destination {
  enum class Kind : std::uint8_t { standard_output, slack, webhook, command };

  Kind kind = Kind::standard_output;
  /// A command's words, or else one of: a URL, `file:PATH`, `env:NAME`. Never to be shown.
  std::vector<std::string> target;
};

Fraction parse_free_cards(std::string_view text);
/// `50` or `50%`, below 100.
Fraction parse_unsold_percent(std::string_view text);
/// Checks the form of a URL, `file:PATH` or `env:NAME`, without repeating it in the Error.
std::string parse_hook(std::string_view text);

}  // namespace gpuacct
