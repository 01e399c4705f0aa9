#include "gunzip.h"

#include <algorithm>
#include <new>

#include "gpuacct/base/error.h"

namespace gpuacct {
namespace {

constexpr std::size_t gzip_block = std::size_t{256} << 10U;
/// Cluster output packs 20 to 150 times; a file that packs further is nothing but one byte repeated.
constexpr std::size_t most_gzip_ratio = 500;
constexpr std::size_t gzip_allowance = std::size_t{16} << 20U;

}  // namespace

Gunzip::Gunzip() : block_(gzip_block, '\0') {
  if (inflateInit2(&stream_, MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();
}

Gunzip::~Gunzip() { inflateEnd(&stream_); }

void Gunzip::unpack(std::string_view packed, const std::function<void(std::string_view)>& write) {
  for (bool has_more = false; !packed.empty() || has_more;) {
    if (has_ended_) {
      // A tape's block ends in zeros. Anything else is a further file.
      packed.remove_prefix(std::min(packed.size(), packed.find_first_not_of('\0')));
      if (packed.empty()) return;
      inflateReset(&stream_);
    }
    const auto offered = static_cast<uInt>(std::min(packed.size(), gzip_block));
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.data()));
    stream_.avail_in = offered;
    stream_.next_out = reinterpret_cast<Bytef*>(block_.data());
    stream_.avail_out = gzip_block;
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
      fail("the gzip data is damaged; copy or pack the file again");
    has_ended_ = status == Z_STREAM_END;
    has_more = stream_.avail_out == 0;
    packed.remove_prefix(offered - stream_.avail_in);
    packed_size_ += offered - stream_.avail_in;
    unpacked_size_ += gzip_block - stream_.avail_out;
    if (unpacked_size_ > gzip_allowance + packed_size_ * most_gzip_ratio)
      fail("it unpacks to over {} times its size; unpack it first if it is real", most_gzip_ratio);
    write({block_.data(), gzip_block - stream_.avail_out});
  }
}

void Gunzip::check_whole() const {
  if (!has_ended_) fail("the gzip data is cut off; copy or pack the file again");
}

}  // namespace gpuacct
