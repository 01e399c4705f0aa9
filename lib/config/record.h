#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/base/error.h"
#include "gpuacct/base/symbol.h"
#include "gpuacct/base/time.h"
#include "gpuacct/input/tree.h"
#include "spelling.h"

namespace gpuacct {

/// What the entries of one file have in common.
struct Sheet {
  std::string file;
  TimeZone zone;
  Spelling spelling;
};

/// One entry of a table, or one section of the configuration: a mapping whose keys are known, read by type.
/// An Error names the key and its line.
class Record {
 public:
  /// Refuses a key that is not in `keys`.
  Record(const Tree& tree, const std::vector<std::string>& keys, const Sheet& sheet);

  [[nodiscard]] const Sheet& sheet() const { return sheet_; }
  [[nodiscard]] std::string origin() const { return fmt::format("{}:{}", sheet_.file, tree_.line); }
  [[nodiscard]] std::size_t line() const { return tree_.line; }
  /// Null if the key is absent or has no value.
  [[nodiscard]] const Tree* find(std::string_view key) const;
  [[nodiscard]] bool has(std::string_view key) const { return find(key) != nullptr; }
  void require(std::string_view key) const;

  /// The value of `key` through `parse`; nothing if there is none.
  template <typename Parse>
  auto get(std::string_view key, const Parse& parse) const -> std::optional<decltype(parse(std::string_view()))> {
    const Tree* const value = find(key);
    if (value == nullptr) return std::nullopt;
    return at_line(value->line, [&] { return within(key, [&] { return parse(scalar(*value)); }); });
  }

  [[nodiscard]] std::string text(std::string_view key) const;
  [[nodiscard]] Symbol symbol(std::string_view key) const { return Symbol(text(key)); }
  /// A list of values, or a single one.
  [[nodiscard]] std::vector<std::string> texts(std::string_view key) const;
  /// Likewise, where one value may hold several between commas or semicolons, as a spreadsheet's cell does.
  [[nodiscard]] std::vector<std::string> names(std::string_view key) const;
  /// `2025-10`, or any date in it.
  [[nodiscard]] std::optional<Interval> month(std::string_view key) const;
  [[nodiscard]] std::optional<std::int64_t> count(std::string_view key, std::int64_t least = 0) const;
  [[nodiscard]] std::optional<bool> flag(std::string_view key) const;
  /// `from` and `until`, each open if it is not given.
  [[nodiscard]] Interval dates() const;
  /// The same as if there were no `from`.
  [[nodiscard]] Instant until() const;

  [[noreturn]] void refuse(std::string_view key, std::string_view why) const;

 private:
  static std::string_view scalar(const Tree& value);

  const Tree& tree_;
  const Sheet& sheet_;
};

}  // namespace gpuacct
