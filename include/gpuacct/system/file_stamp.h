#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "gpuacct/base/interval.h"

namespace gpuacct {

/// What changes when a file is written, replaced or given other permissions.
struct FileStamp {
  Instant written;
  std::int64_t changed_ns = 0;
  std::int64_t size = 0;
  std::uint64_t inode = 0;

  friend bool operator==(const FileStamp&, const FileStamp&) = default;
};

/// Nothing unless it is a plain file, or a link to one.
std::optional<FileStamp> stamp_of_file(const std::string& path);

}  // namespace gpuacct
