#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace gpuacct {

/// Finds the patterns that a host matches, in a time that does not grow with their number.
/// A pattern is a hostlist, a glob or both. Letter case is ignored, and so is the host's domain.
class HostIndex {
 public:
  void add(std::string_view pattern, std::size_t id);
  /// Sorted, each once.
  [[nodiscard]] std::vector<std::size_t> find(std::string_view host) const;
  [[nodiscard]] bool matches(std::string_view host) const { return !find(host).empty(); }
  /// The hosts that the patterns name in full, in lower case and sorted.
  [[nodiscard]] std::vector<std::string> names() const;

 private:
  void collect(const std::string& name, std::vector<std::size_t>& ids) const;

  std::unordered_map<std::string, std::vector<std::size_t>> exact_;
  std::unordered_map<std::string, std::vector<std::pair<std::string, std::size_t>>> globs_by_prefix_;
};

}  // namespace gpuacct
