#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace gpuacct {

/// The whole text of one input, as UTF-8: converted if it began with the byte-order mark of UTF-16, and without such
/// marks or colour codes. Of a large text only the start is searched for marks and codes: a reader that finds some
/// further on, in a pass of its own, reads `without_marks()` instead.
class TextFile {
 public:
  /// Readable bytes that follow the text, so that a parser may read in blocks.
  static constexpr std::size_t padding = 128;

  /// A whole file in memory, unpacked if it is gzip; `-` is standard input. A large input goes through an Inflow
  /// instead.
  static TextFile open(const std::string& path);
  static TextFile from_bytes(std::string bytes);
  /// Text that `padding` readable bytes follow, and that `storage` keeps alive. It is not decoded.
  static TextFile as_it_is(std::shared_ptr<const void> storage, std::string_view text);
  /// An open file, not decoded; nothing if it cannot be mapped.
  static std::optional<TextFile> mapped(int descriptor, std::size_t size);

  [[nodiscard]] TextFile decoded() const;
  /// A copy with the same lines.
  [[nodiscard]] TextFile without_marks() const;

  [[nodiscard]] std::string_view text() const { return text_; }
  /// The line, counted from 1, on which `part` of the text begins.
  [[nodiscard]] std::size_t line_of(std::string_view part) const;
  /// True if nothing follows `part`, not even a line end.
  [[nodiscard]] bool ends_at(std::string_view part) const {
    return part.data() + part.size() == text_.data() + text_.size() && !text_.ends_with('\n');
  }
  /// Says that `part` of the text will not be needed soon, so that it stops taking memory. It stays readable.
  void release(std::string_view part) const;
  /// Releases the text from `released` to `position`, and moves `released` there, once that is a few megabytes.
  void release_behind(const char*& released, const char* position) const;

 private:
  TextFile() = default;
  static TextFile holding(std::string bytes);

  std::shared_ptr<const void> storage_;
  std::string_view text_;
  bool mapped_ = false;
};

/// The line feeds in a text.
std::size_t count_lines(std::string_view text);

/// Takes the first line off `text` and returns it without its LF or CRLF.
inline std::string_view take_line(std::string_view& text) {
  const std::size_t end = text.find('\n');
  std::string_view line = text.substr(0, end);
  text.remove_prefix(end == std::string_view::npos ? text.size() : end + 1);
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

}  // namespace gpuacct
