#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <string_view>

#include "gpuacct/input/text_file.h"

namespace gpuacct {

/// Bytes with TextFile::padding after them. Unlike a string it grows by `realloc`, which moves a large block without
/// copying it, so gigabytes are never in memory twice.
class Buffer {
 public:
  [[nodiscard]] std::string_view text() const { return {bytes_.get(), size_}; }
  void append(std::string_view more);
  void clear() { size_ = 0; }
  /// The bytes as they are. The TextFile shares them, so it is good only until the next change to the buffer.
  [[nodiscard]] TextFile view() const;
  /// The same, but the TextFile owns them.
  [[nodiscard]] TextFile into_file() &&;

 private:
  struct Free {
    void operator()(char* bytes) const { std::free(bytes); }
  };
  std::unique_ptr<char, Free> bytes_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace gpuacct
