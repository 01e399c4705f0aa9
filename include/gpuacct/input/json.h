#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gpuacct {

/// A part of a parsed JSON or YAML document, valid while the document is. A key that is absent or null gives
/// a missing Value, and so does any key of a missing Value, so a path can be followed without checks.
/// YAML has no types that could be trusted, so numbers and flags may also be strings.
class Value {
 public:
  /// An element of a time series: `[1759276800, "4"]`.
  struct Sample {
    std::int64_t millis;
    std::string_view text;
  };

  [[nodiscard]] bool exists() const { return exists_; }
  [[nodiscard]] bool is_object() const;
  [[nodiscard]] bool is_array() const;
  Value operator[](std::string_view key) const;

  /// A string's content; empty for anything else.
  [[nodiscard]] std::string_view text() const;
  /// A string, number or flag as text; empty if missing. A list or mapping is an Error.
  [[nodiscard]] std::string scalar() const;
  /// Nothing if missing. Anything but a whole number is an Error.
  [[nodiscard]] std::optional<std::int64_t> integer() const;
  [[nodiscard]] bool is_true() const;

  /// Empty if missing. Any other kind of value is an Error.
  [[nodiscard]] std::vector<Value> items() const;
  [[nodiscard]] std::vector<std::pair<std::string_view, Value>> members() const;
  /// Any other kind of value is an Error.
  [[nodiscard]] Sample sample() const;

 private:
  friend struct ValueAccess;
  /// Room for the parser's element, which is constructed in it.
  alignas(void*) std::array<std::byte, 2 * sizeof(void*)> element_{};
  bool exists_ = false;
};

/// Parses one JSON value, which TextFile::padding readable bytes must follow, and passes it to `use`.
/// Calls may nest. An Error for bad syntax has the line within `text`.
void with_json(std::string_view text, const std::function<void(Value)>& use);
/// The same, but false for bad syntax.
bool try_json(std::string_view text, const std::function<void(Value)>& use);

}  // namespace gpuacct
