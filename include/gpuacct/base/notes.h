#pragma once

#include <cstdint>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include "gpuacct/base/format.h"

namespace gpuacct {

/// What the operator should know beside the result. Libraries collect notes; only a command prints them.
class Notes {
 public:
  enum class Level : std::uint8_t {
    note,
    warning,
    incomplete,  ///< A count or a price is missing from the result: exit 3.
  };
  struct Entry {
    Level level;
    std::string text;
  };

  template <typename... Args>
  void note(fmt::format_string<Args...> format, Args&&... args) {
    add(Level::note, fmt::format(format, std::forward<Args>(args)...));
  }
  template <typename... Args>
  void warn(fmt::format_string<Args...> format, Args&&... args) {
    add(Level::warning, fmt::format(format, std::forward<Args>(args)...));
  }
  template <typename... Args>
  void incomplete(fmt::format_string<Args...> format, Args&&... args) {
    add(Level::incomplete, fmt::format(format, std::forward<Args>(args)...));
  }

  /// The same text is kept once.
  void add(Level level, std::string text);
  void add(const Notes& other);

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] bool is_incomplete() const;
  /// The texts of the first few entries that make it so.
  [[nodiscard]] std::string why_incomplete() const;

 private:
  std::vector<Entry> entries_;
  std::unordered_set<std::string> seen_;
};

}  // namespace gpuacct
