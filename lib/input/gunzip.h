#pragma once

#include <zlib.h>

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace gpuacct {

constexpr std::string_view gzip_sign = "\x1f\x8b";

/// Unpacks gzip data a block at a time, also several files of it that were joined.
class Gunzip {
 public:
  Gunzip();
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;
  ~Gunzip();

  void unpack(std::string_view packed, const std::function<void(std::string_view)>& write);
  /// An Error unless the data has come to its end.
  void check_whole() const;

 private:
  z_stream stream_{};
  std::string block_;
  std::size_t packed_size_ = 0;
  std::size_t unpacked_size_ = 0;
  bool has_ended_ = false;
};

}  // namespace gpuacct
