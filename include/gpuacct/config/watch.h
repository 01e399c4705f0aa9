#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/base/interval.h"
#include "gpuacct/model/finding.h"
#include "gpuacct/products/filter.h"

namespace gpuacct {

/// A condition to send a message about. It is tested on each cluster separately.
struct WatchRule {
  enum class Kind : std::uint8_t { free_whole, node_available, unsold, finding, source_down };

  Kind kind = Kind::source_down;
  Fraction threshold;     ///< Whole cards for `free_whole`, per cent for `unsold`.
  bool one_node = false;  ///< The free cards must be in one node.
  Severity severity = Severity::warning;
  Filter::Values scope;
  Seconds lasting = 0;           ///< The alert starts once the condition has been true this long.
  Seconds settle = 10 * minute;  ///< It ends once that has been false this long, so flapping sends nothing.
};

/// Where a webhook's URL is. It is a secret, and never to be shown.
struct Hook {
  enum class Kind : std::uint8_t { url, file, environment };

  Kind kind = Kind::url;
  std::string value;  ///< The URL itself, a path, or a variable's name.
};

struct Destination {
  enum class Kind : std::uint8_t { standard_output, slack, webhook, command };

  Kind kind = Kind::standard_output;
  Hook hook;  ///< For `slack` and `webhook`.
  std::vector<std::string> command;
};

Fraction parse_free_cards(std::string_view text);
/// `50` or `50%`, below 100. A bare number below 1 is an Error, since it could be meant either way.
Fraction parse_unsold_percent(std::string_view text);
/// Checks the form of a URL, `file:PATH` or `env:NAME`, without repeating it in the Error.
Hook parse_hook(std::string_view text);

}  // namespace gpuacct
