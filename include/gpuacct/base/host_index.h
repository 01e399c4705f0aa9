#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace gpuacct {

/// Finds the patterns that a host matches, in a time that does not grow with their number.
/// A pattern is a hostlist, a glob or both. Letter case is ignored, and so is a domain that only one of the
/// two has.
class HostIndex {
 public:
  /// For all the patterns together, repeats included.
  static constexpr std::size_t most_names = 500'000;

  /// How many names and globs a pattern stands for. It checks the pattern, and does not expand it.
  static std::size_t count(std::string_view pattern);
  /// Refuses a total above `most_names`.
  static void check_total(std::size_t names);

  void add(std::string_view pattern, std::size_t id);
  /// Sorted, each once.
  [[nodiscard]] std::vector<std::size_t> find(std::string_view host) const;
  [[nodiscard]] bool matches(std::string_view host) const { return !find(host).empty(); }
  /// The hosts that the patterns name in full, in lower case and sorted.
  [[nodiscard]] std::vector<std::string> names() const;

 private:
  struct Patterns {
    void add(std::string name, std::size_t id);
    void collect(const std::string& name, std::vector<std::size_t>& ids) const;

    std::unordered_map<std::string, std::vector<std::size_t>> exact;
    std::unordered_map<std::string, std::vector<std::pair<std::string, std::size_t>>> globs_by_prefix;
  };

  Patterns as_written_;
  Patterns without_domain_;
  std::size_t total_ = 0;
};

}  // namespace gpuacct
