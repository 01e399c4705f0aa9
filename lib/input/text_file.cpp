#include "gpuacct/input/text_file.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>

#include "gpuacct/base/text.h"
#include "gpuacct/base/unicode.h"
#include "gpuacct/input/marks.h"

namespace gpuacct {
namespace {

constexpr std::size_t block = std::size_t{1} << 20U;
/// Text up to this size is searched whole for marks.
constexpr std::size_t small_text = block;

}  // namespace

TextFile TextFile::holding(std::string bytes) {
  const std::size_t size = bytes.size();
  bytes.append(padding, '\0');
  auto storage = std::make_shared<const std::string>(std::move(bytes));
  const std::string_view text = std::string_view(*storage).substr(0, size);
  return as_it_is(std::move(storage), text);
}

TextFile TextFile::as_it_is(std::shared_ptr<const void> storage, std::string_view text) {
  TextFile file;
  file.storage_ = std::move(storage);
  file.text_ = text;
  return file;
}

TextFile TextFile::decoded() const {
  TextFile file = is_utf16(text_) ? holding(utf16_to_utf8(text_)) : *this;
  strip_prefix(file.text_, byte_order_mark);
  if (has_marks(file.text_.substr(0, file.text_.size() <= small_text ? small_text : 4096))) file = file.without_marks();
  // CRLF that was converted to CRLF once more.
  if (contains(file.text_.substr(0, 4096), "\r\r\n")) file = holding(replace_all(file.text_, "\r\r\n", "\n"));
  // A spreadsheet's "Macintosh" format ends each line with a carriage return alone.
  const std::string_view first_block = file.text_.substr(0, block / 16);
  if (contains(first_block, "\r") && !contains(first_block, "\n")) {
    std::string text(file.text_);
    std::ranges::replace(text, '\r', '\n');
    file = holding(std::move(text));
  }
  return file;
}

TextFile TextFile::without_marks() const { return holding(strip_marks(text_)); }

TextFile TextFile::from_bytes(std::string bytes) { return holding(std::move(bytes)).decoded(); }

std::optional<TextFile> TextFile::mapped(int descriptor, std::size_t size) {
  // The file is laid over a slightly longer run of zeros, which gives the padding.
  void* const base = mmap(nullptr, size + padding, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (base == MAP_FAILED) return std::nullopt;
  TextFile file = as_it_is(std::shared_ptr<void>(base, [size](void* mapping) { munmap(mapping, size + padding); }),
                           {static_cast<const char*>(base), size});
  if (mmap(base, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, descriptor, 0) == MAP_FAILED) return std::nullopt;
  file.mapped_ = true;
  return file;
}

std::size_t count_lines(std::string_view text) {
  // The compiler does a loop of fixed length many bytes at a time, and not std::count.
  constexpr std::size_t stretch = 128;
  std::size_t count = 0;
  for (; text.size() >= stretch; text.remove_prefix(stretch)) {
    std::uint8_t in_stretch = 0;
    for (std::size_t at = 0; at < stretch; ++at)
      in_stretch = static_cast<std::uint8_t>(in_stretch + (text[at] == '\n'));
    count += in_stretch;
  }
  return count + static_cast<std::size_t>(std::ranges::count(text, '\n'));
}

std::size_t TextFile::line_of(std::string_view part) const { return 1 + count_lines({text_.data(), part.data()}); }

void TextFile::release_behind(const char*& released, const char* position) const {
  if (static_cast<std::size_t>(position - released) < 4 * block) return;
  release({released, position});
  released = position;
}

void TextFile::release(std::string_view part) const {
  if (!mapped_ || text_.size() < 32 * block) return;  // For a small file it is not worth the time.
  // From the start of the mapping's block, so that nothing stays between two parts. The system reads it again if need
  // be.
  char* const base = static_cast<char*>(const_cast<void*>(storage_.get()));
  char* const start = base + static_cast<std::size_t>(part.data() - base) / block * block;
  madvise(start, static_cast<std::size_t>(part.data() + part.size() - start), MADV_DONTNEED);
}

}  // namespace gpuacct
