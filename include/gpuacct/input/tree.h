#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gpuacct {

/// A YAML value with the line that it stands on. Scalars stay as they were typed, so `2.10` is not a float.
struct Tree {
  enum class Kind : std::uint8_t { null, scalar, list, map };

  Kind kind = Kind::null;
  std::size_t line = 0;
  std::string key;  ///< Its key, if it is in a map.
  std::string text;
  std::vector<Tree> children;

  [[nodiscard]] const Tree* find(std::string_view name) const;
};

/// The documents of a configuration or a table, in YAML or JSON. Aliases and merge keys are expanded.
/// Duplicate keys, deep nesting and aliases that multiply the size are refused.
std::vector<Tree> parse_yaml(std::string_view text);

/// The documents as JSON, with every value on the line that it had.
std::string to_json(const std::vector<Tree>& documents);

}  // namespace gpuacct
