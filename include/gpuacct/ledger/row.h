#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "gpuacct/base/interval.h"
#include "gpuacct/base/symbol.h"

namespace gpuacct {

/// The values of one or more rows as bytes: what is compared, checksummed and stored. A null is `n`; an integer is `i`
/// and eight bytes; a text is `t`, its size in eight bytes, and its bytes. The lowest byte comes first. Checksums in
/// released ledgers depend on this.
class Row {
 public:
  Row() = default;
  explicit Row(std::string_view bytes) : bytes_(bytes) {}

  Row& operator<<(std::nullopt_t);
  Row& operator<<(std::string_view text);
  Row& operator<<(std::integral auto number) { return add('i', static_cast<std::uint64_t>(number)); }
  Row& operator<<(Symbol name) { return *this << name.str(); }
  Row& operator<<(Instant at) { return *this << at.epoch; }
  /// Adds the start and the end.
  Row& operator<<(Interval when) { return *this << when.start << when.end; }
  Row& operator<<(const Row& more) { return append(more.bytes_); }
  template <typename Value>
  Row& operator<<(const std::optional<Value>& value) {
    return value ? *this << *value : *this << std::nullopt;
  }

  /// Appends bytes that hold complete encoded values.
  Row& append(std::string_view bytes);

  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  [[nodiscard]] std::int64_t checksum() const;
  void clear() { bytes_.clear(); }

  friend auto operator<=>(const Row&, const Row&) = default;

 private:
  Row& add(char tag, std::uint64_t number);

  std::string bytes_;
};

/// Reads a Row's values one after another. The Row must outlive the reader.
class RowReader {
 public:
  explicit RowReader(const Row& row) : rest_(row.bytes()) {}
  explicit RowReader(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] bool is_text() const { return rest_.starts_with('t'); }
  /// Takes the next value if it is null.
  bool take_null();
  std::int64_t integer() { return static_cast<std::int64_t>(take('i')); }
  bool flag() { return integer() != 0; }
  std::string_view text();
  Symbol symbol();
  Instant instant() { return {integer()}; }
  Interval interval() { return {instant(), instant()}; }
  std::optional<std::int64_t> optional_integer() { return take_null() ? std::nullopt : std::optional(integer()); }
  std::optional<Instant> optional_instant() { return take_null() ? std::nullopt : std::optional(instant()); }
  /// Takes the next `count` values and returns their bytes.
  std::string_view values(std::size_t count);

 private:
  std::uint64_t take(char tag);

  std::string_view rest_;
};

}  // namespace gpuacct
