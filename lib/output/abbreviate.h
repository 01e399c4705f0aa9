#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpuacct {

/// Shortens the names of one column where they are alike: `gke-prod-a100-pool-7f3c-x2k4` beside
/// `gke-prod-a100-pool-7f3c-q8w7` becomes `gke-prod...x2k4`. A sentence is cut at its end.
class Abbreviator {
 public:
  /// The names have to outlast it.
  explicit Abbreviator(std::span<const std::string> names);

  [[nodiscard]] std::string shortened(std::string_view name, std::size_t width) const;
  /// True if names that differ still do at this width.
  [[nodiscard]] bool keeps_apart(std::size_t width) const;

 private:
  std::vector<std::string_view> names_;              ///< Each once, and without the sentences.
  std::map<std::string_view, std::size_t> sharers_;  ///< How many of them have each word.
};

}  // namespace gpuacct
