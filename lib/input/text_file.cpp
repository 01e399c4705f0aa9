#include "gpuacct/input/text_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <system_error>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/unicode.h"

namespace gpuacct {
namespace {

constexpr std::size_t block = std::size_t{1} << 20U;
/// What a pipe or a gzip file may put in memory. A plain file is mapped and has no limit.
constexpr std::size_t most_in_memory = std::size_t{8} << 30U;
/// Cluster output packs 20 to 150 times; a file that packs further is nothing but one byte repeated.
constexpr std::size_t most_gzip_ratio = 500;
constexpr std::size_t gzip_allowance = 64 * block;

[[noreturn]] void fail_to_read() { fail("cannot read it: {}", std::generic_category().message(errno)); }

void check_size(std::size_t size) {
  if (size > most_in_memory) fail("it holds more than 8 GiB; save it as a plain file, or split it");
}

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
    check_size(bytes.size());
  }
}

std::string gunzip(std::string_view packed) {
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> guard(&stream, inflateEnd);
  const std::size_t most = gzip_allowance + packed.size() * most_gzip_ratio;
  std::string text;
  std::string chunk(block, '\0');
  while (true) {
    const auto offered = static_cast<uInt>(std::min(packed.size(), block));
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.data()));
    stream.avail_in = offered;
    stream.next_out = reinterpret_cast<Bytef*>(chunk.data());
    stream.avail_out = block;
    const int status = inflate(&stream, Z_NO_FLUSH);
    packed.remove_prefix(offered - stream.avail_in);
    text.append(chunk, 0, block - stream.avail_out);
    if (status == Z_BUF_ERROR) fail("the gzip data is cut off; copy or pack the file again");
    if (status != Z_OK && status != Z_STREAM_END) fail("the gzip data is damaged; copy or pack the file again");
    if (text.size() > most)
      fail("it unpacks to over {} times its size; unpack it first if it is real", most_gzip_ratio);
    check_size(text.size());
    if (status == Z_STREAM_END && packed.find_first_not_of('\0') == std::string::npos) return text;
    if (status == Z_STREAM_END) inflateReset(&stream);  // Files joined with cat.
  }
}

std::string without_colour(std::string_view text) {
  std::string plain;
  while (contains(text, "\x1b[")) {
    plain += before(text, "\x1b[");
    text = after(text, "\x1b[");
    text.remove_prefix(std::min(text.size(), std::min(text.size(), text.find_first_not_of("0123456789;?")) + 1));
  }
  return plain.append(text);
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
  strip_prefix(file.text_, "\xef\xbb\xbf");
  if (contains(file.text_.substr(0, 4096), "\x1b[")) file = holding(without_colour(file.text_));
  // A spreadsheet's "Macintosh" format ends each line with a carriage return alone.
  const std::string_view first_block = file.text_.substr(0, block / 16);
  if (contains(first_block, "\r") && !contains(first_block, "\n")) {
    std::string text(file.text_);
    std::ranges::replace(text, '\r', '\n');
    file = holding(std::move(text));
  }
  return file;
}

TextFile TextFile::from_bytes(std::string bytes) { return holding(std::move(bytes)).decoded(); }

TextFile TextFile::open(const std::string& path) {
  const Descriptor descriptor(path);
  struct stat status{};
  if (fstat(descriptor.number(), &status) != 0) fail_to_read();
  const auto size = static_cast<std::size_t>(status.st_size);
  if (!S_ISREG(status.st_mode) || size < block / 4 || lseek(descriptor.number(), 0, SEEK_CUR) != 0) {
    return from_bytes(read_all(descriptor.number()));
  }
  // The file is laid over a slightly longer run of zeros, which gives the padding.
  void* const base = mmap(nullptr, size + padding, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (base == MAP_FAILED) fail_to_read();
  TextFile file;
  file.storage_ = std::shared_ptr<void>(base, [size](void* mapping) { munmap(mapping, size + padding); });
  if (mmap(base, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, descriptor.number(), 0) == MAP_FAILED) {
    return from_bytes(read_all(descriptor.number()));
  }
  file.text_ = {static_cast<const char*>(base), size};
  file.mapped_ = true;
  return file.decoded();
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
