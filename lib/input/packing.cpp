#include "gpuacct/input/packing.h"

#include <zlib.h>

#include <algorithm>
#include <memory>
#include <new>

#include "gpuacct/base/error.h"

namespace gpuacct {
namespace {

constexpr std::size_t unpacked_block = std::size_t{1} << 20U;
constexpr std::size_t most_in_memory = std::size_t{8} << 30U;
/// Cluster output packs 20 to 150 times; a file that packs further is nothing but one byte repeated.
constexpr std::size_t most_gzip_ratio = 500;
constexpr std::size_t gzip_allowance = 16 * unpacked_block;

}  // namespace

void check_size_in_memory(std::size_t size) {
  if (size > most_in_memory) fail("it holds more than 8 GiB; save it as a plain file, or split it");
}

std::string gunzip(std::string_view packed) {
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> guard(&stream, inflateEnd);
  const std::size_t packed_size = packed.size();
  std::string text;
  std::string chunk(unpacked_block, '\0');
  while (true) {
    const auto offered = static_cast<uInt>(std::min(packed.size(), unpacked_block));
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.data()));
    stream.avail_in = offered;
    stream.next_out = reinterpret_cast<Bytef*>(chunk.data());
    stream.avail_out = unpacked_block;
    const int status = inflate(&stream, Z_NO_FLUSH);
    packed.remove_prefix(offered - stream.avail_in);
    text.append(chunk, 0, unpacked_block - stream.avail_out);
    if (status == Z_BUF_ERROR) fail("the gzip data is cut off; copy or pack the file again");
    if (status != Z_OK && status != Z_STREAM_END) fail("the gzip data is damaged; copy or pack the file again");
    if (text.size() > gzip_allowance + (packed_size - packed.size()) * most_gzip_ratio)
      fail("it unpacks to over {} times its size; unpack it first if it is real", most_gzip_ratio);
    check_size_in_memory(text.size());
    if (status == Z_STREAM_END && packed.find_first_not_of('\0') == std::string::npos) return text;
    if (status == Z_STREAM_END) inflateReset(&stream);  // Files joined with cat.
  }
}

std::optional<std::string_view> describe_packing(std::string_view bytes) {
  constexpr std::size_t tar_sign_at = 257;
  if (bytes.starts_with("PK\x03\x04")) return "it is a workbook or a zip archive; save the sheet as CSV, or unpack it";
  if (bytes.starts_with("\xd0\xcf\x11\xe0")) return "it is a workbook; save the sheet as CSV";
  if (bytes.starts_with("\3757zXZ")) return "it is packed with xz; unpack it, or use gzip";
  if (bytes.starts_with("BZh")) return "it is packed with bzip2; unpack it, or use gzip";
  if (bytes.starts_with("\x28\xb5\x2f\xfd")) return "it is packed with zstd; unpack it, or use gzip";
  if (bytes.size() > tar_sign_at && bytes[tar_sign_at - 1] == '\0' && bytes.substr(tar_sign_at).starts_with("ustar"))
    return "it is a tar archive; unpack it, and give the folder";
  return std::nullopt;
}

}  // namespace gpuacct
