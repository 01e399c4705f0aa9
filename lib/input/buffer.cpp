#include "buffer.h"

#include <algorithm>
#include <new>
#include <utility>

#include "gpuacct/base/error.h"

namespace gpuacct {

void Buffer::append(std::string_view more) {
  constexpr std::size_t most_in_memory = std::size_t{8} << 30U;
  const std::size_t size = size_ + more.size();
  if (size > most_in_memory) fail("it holds more than 8 GiB; save it as a plain file, or split it");
  if (size + TextFile::padding > capacity_) {
    const std::size_t capacity = size + size / 2 + TextFile::padding;
    char* const bytes = static_cast<char*>(std::realloc(bytes_.get(), capacity));
    if (bytes == nullptr) throw std::bad_alloc();
    std::ignore = bytes_.release();
    bytes_.reset(bytes);
    capacity_ = capacity;
  }
  std::fill_n(std::copy_n(more.data(), more.size(), bytes_.get() + size_), TextFile::padding, '\0');
  size_ = size;
}

TextFile Buffer::view() const { return TextFile::as_it_is(nullptr, text()); }

TextFile Buffer::into_file() && {
  append({});
  const std::string_view all = text();
  return TextFile::as_it_is(std::move(bytes_), all);
}

}  // namespace gpuacct
