#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

#include "gpuacct/base/format.h"
#include "gpuacct/base/symbol.h"

namespace gpuacct {

/// The cause and the subject of a note, for code that must tell notes apart without reading their text.
struct About {
  About(std::string_view cause, std::string_view name = {}) : code(cause), subject(name) {}
  About(std::string_view cause, Symbol name) : code(cause), subject(name.str()) {}

  /// A stable lower-case name such as `no-rate`. One cause has one code, whatever the level and the wording.
  std::string_view code;
  /// The cluster, file, source, month, option or table entry. Empty if the note is about the whole call.
  std::string subject;
};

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
    std::string code;
    std::string subject;
    std::string text;
  };

  template <typename... Args>
  void note(About about, fmt::format_string<Args...> format, Args&&... args) {
    add(Level::note, std::move(about), fmt::format(format, std::forward<Args>(args)...));
  }
  template <typename... Args>
  void warn(About about, fmt::format_string<Args...> format, Args&&... args) {
    add(Level::warning, std::move(about), fmt::format(format, std::forward<Args>(args)...));
  }
  template <typename... Args>
  void incomplete(About about, fmt::format_string<Args...> format, Args&&... args) {
    add(Level::incomplete, std::move(about), fmt::format(format, std::forward<Args>(args)...));
  }

  /// The same text is kept once, with the level, code and subject that it first had.
  void add(Level level, About about, std::string text);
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
