#include "gpuacct/input/packing.h"

#include <cstddef>

namespace gpuacct {

std::optional<std::string_view> describe_packing(std::string_view bytes) {
  constexpr std::size_t tar_sign_at = 257;
  if (bytes.starts_with("PK\x03\x04")) return "it is a workbook or a zip archive; save the sheet as CSV, or unpack it";
  if (bytes.starts_with("\xd0\xcf\x11\xe0")) return "it is a workbook; save the sheet as CSV";
  if (bytes.starts_with("\3757zXZ")) return "it is packed with xz; unpack it, or use gzip";
  if (bytes.starts_with("BZh")) return "it is packed with bzip2; unpack it, or use gzip";
  if (bytes.starts_with("\x28\xb5\x2f\xfd")) return "it is packed with zstd; unpack it, or use gzip";
  if (bytes.size() > tar_sign_at && bytes[tar_sign_at - 1] == '\0' && bytes.substr(tar_sign_at).starts_with("ustar"))
    return "it is a tar archive; unpack it, and give the folder";
  if (bytes.substr(0, 4).find('\0') != std::string_view::npos)
    return "it is not text, or is UTF-16 without a byte-order mark; save it as UTF-8";
  return std::nullopt;
}

}  // namespace gpuacct
