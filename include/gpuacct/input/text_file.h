#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace gpuacct {

/// The whole text of one input, as UTF-8: unpacked if it was gzipped, converted if it was UTF-16, and without
/// byte-order marks or colour codes. A plain file is mapped, not copied. Of a large text only the start is searched for
/// marks and codes: a reader that finds some further on, in a pass of its own, reads `without_marks()` instead.
class TextFile {
 public:
  /// Readable bytes that follow the text, so that a parser may read in blocks.
  static constexpr std::size_t padding = 128;

  /// `-` is standard input.
  static TextFile open(const std::string& path);
  /// The same, but never mapped. For a file that may be rewritten meanwhile: a mapped one that shrinks raises SIGBUS.
  static TextFile copy(const std::string& path);
  static TextFile from_bytes(std::string bytes);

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

 private:
  TextFile() = default;
  static TextFile holding(std::string bytes);
  [[nodiscard]] TextFile decoded() const;

  std::shared_ptr<const void> storage_;
  std::string_view text_;
  bool mapped_ = false;
};

/// Takes the first line off `text` and returns it without its LF or CRLF.
inline std::string_view take_line(std::string_view& text) {
  const std::size_t end = text.find('\n');
  std::string_view line = text.substr(0, end);
  text.remove_prefix(end == std::string_view::npos ? text.size() : end + 1);
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

}  // namespace gpuacct
