#include "gpuacct/input/text_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <new>
#include <system_error>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/unicode.h"
#include "gpuacct/input/marks.h"
#include "gpuacct/input/packing.h"

namespace gpuacct {
namespace {

constexpr std::size_t block = std::size_t{1} << 20U;
/// Text up to this size is searched whole for marks.
constexpr std::size_t small_text = block;

[[noreturn]] void fail_to_read() { fail("cannot read it: {}", std::generic_category().message(errno)); }

class Descriptor {
 public:
  explicit Descriptor(const std::string& path)
      : number_(path == "-" ? dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (number_ < 0) fail_to_read();
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }
  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

std::string read_all(int descriptor) {
  std::string bytes;
  std::string chunk(block / 16, '\0');
  while (true) {
    const ssize_t count = read(descriptor, chunk.data(), chunk.size());
    if (count == 0) return bytes;
    if (count < 0 && errno != EINTR) fail_to_read();
    if (count > 0) bytes.append(chunk, 0, static_cast<std::size_t>(count));
    check_size_in_memory(bytes.size());
  }
}

/// Runs `load`, whose lack of memory is this file's own fault.
template <typename Load>
TextFile within_memory(const Load& load) {
  try {
    return load();
  } catch (const std::bad_alloc&) {
    fail("it does not fit in memory; split it, or give it as a plain UTF-8 file, which is not copied");
  }
}

}  // namespace

TextFile TextFile::holding(std::string bytes) {
  const std::size_t size = bytes.size();
  bytes.append(padding, '\0');
  auto storage = std::make_shared<const std::string>(std::move(bytes));
  TextFile file;
  file.text_ = std::string_view(*storage).substr(0, size);
  file.storage_ = std::move(storage);
  return file;
}

TextFile TextFile::decoded() const {
  TextFile file = text_.starts_with("\x1f\x8b") ? holding(gunzip(text_)) : *this;
  const std::string_view start = file.text_.substr(0, 4);
  // Without a byte-order mark, UTF-16 shows as a zero beside each ASCII letter.
  const auto zeros_at = [&](std::size_t at) {
    return start.size() == 4 && start[at] == 0 && start[at + 2] == 0 && start[1 - at] != 0 && start[3 - at] != 0;
  };
  const bool big_endian = start.starts_with("\xfe\xff") || zeros_at(0);
  if (big_endian || start.starts_with("\xff\xfe") || zeros_at(1)) file = holding(utf16_to_utf8(file.text_, big_endian));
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

TextFile TextFile::without_marks() const {
  return within_memory([&] { return holding(strip_marks(text_)); });
}

TextFile TextFile::from_bytes(std::string bytes) { return holding(std::move(bytes)).decoded(); }

TextFile TextFile::copy(const std::string& path) {
  return within_memory([&] { return from_bytes(read_all(Descriptor(path).number())); });
}

TextFile TextFile::open(const std::string& path) {
  const Descriptor descriptor(path);
  struct stat status{};
  if (fstat(descriptor.number(), &status) != 0) fail_to_read();
  const auto size = static_cast<std::size_t>(status.st_size);
  const auto copied = [&] { return from_bytes(read_all(descriptor.number())); };
  if (!S_ISREG(status.st_mode) || size < block / 4 || lseek(descriptor.number(), 0, SEEK_CUR) != 0) {
    return within_memory(copied);
  }
  // The file is laid over a slightly longer run of zeros, which gives the padding.
  void* const base = mmap(nullptr, size + padding, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (base == MAP_FAILED) fail_to_read();
  TextFile file;
  file.storage_ = std::shared_ptr<void>(base, [size](void* mapping) { munmap(mapping, size + padding); });
  if (mmap(base, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, descriptor.number(), 0) == MAP_FAILED) {
    return within_memory(copied);
  }
  file.text_ = {static_cast<const char*>(base), size};
  file.mapped_ = true;
  return within_memory([&] { return file.decoded(); });
}

std::size_t TextFile::line_of(std::string_view part) const {
  return 1 + static_cast<std::size_t>(std::count(text_.data(), part.data(), '\n'));
}

void TextFile::release(std::string_view part) const {
  const std::size_t skip = (block - reinterpret_cast<std::uintptr_t>(part.data()) % block) % block;
  if (!mapped_ || part.size() < skip + block) return;
  madvise(const_cast<char*>(part.data()) + skip, (part.size() - skip) / block * block, MADV_DONTNEED);
}

}  // namespace gpuacct
