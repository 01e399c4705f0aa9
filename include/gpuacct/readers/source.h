#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gpuacct/base/symbol.h"
#include "gpuacct/model/platform.h"
#include "gpuacct/system/http.h"

namespace gpuacct {

/// A cluster that gpuacct queries directly, instead of reading saved output.
struct Source {
  Symbol name;  ///< Empty if only a platform was named, with its default settings.
  Platform platform = Platform::kubernetes;
  std::vector<Symbol> former_names;
  Interval lifetime;

  std::vector<std::string> prefix;  ///< What every command is run through, such as `ssh login1`.
  Seconds timeout = 2 * minute;     ///< For each command or request.
  /// What only the platform's reader understands, by its key in the configuration: `context`, `project`.
  std::map<std::string, std::vector<std::string>, std::less<>> settings;

  std::optional<Endpoint> api;  ///< The platform's own API, instead of its client program.
  std::optional<Endpoint> prometheus;
  std::string selector;  ///< Label matchers that pick this cluster's series out of a shared store.
  Seconds step = 15 * minute;
  bool bills_all_machines = false;  ///< A rate prices its virtual machines without GPUs too.
  bool only_metrics = false;        ///< It was named by --prometheus alone, so there is no client to run.

  [[nodiscard]] std::string label() const { return name.empty() ? to_string(platform) : name.str(); }
  /// Empty if it is not set.
  [[nodiscard]] std::string setting(std::string_view key) const {
    const auto found = settings.find(key);
    return found == settings.end() || found->second.empty() ? "" : found->second.front();
  }
};

/// A number of seconds or a duration, from 1s to 1d.
Seconds parse_short_duration(std::string_view text);

}  // namespace gpuacct
