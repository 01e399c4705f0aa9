#include "gpuacct/system/file_stamp.h"

#include <sys/stat.h>

namespace gpuacct {

std::optional<FileStamp> stamp_of_file(const std::string& path) {
  constexpr std::int64_t ns_per_second = 1'000'000'000;
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return FileStamp{{status.st_mtim.tv_sec},
                   status.st_ctim.tv_sec * ns_per_second + status.st_ctim.tv_nsec,
                   status.st_size,
                   status.st_ino};
}

}  // namespace gpuacct
