#include "gpuacct/system/new_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "gpuacct/base/error.h"
#include "gpuacct/system/files.h"

namespace gpuacct {

bool write_new_file(const std::string& path, std::string_view content) {
  std::error_code error;
  if (const auto folder = std::filesystem::path(path).parent_path(); !folder.empty())
    std::filesystem::create_directories(folder, error);
  if (error) fail("{}: cannot make its folder: {}", path, error.message());
  // The empty file claims the name, so that of two programs at once only one writes.
  const int claim = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (claim < 0 && errno == EEXIST) return false;
  if (claim < 0) fail("{}: cannot write it: {}", path, std::generic_category().message(errno));
  close(claim);
  try {
    StagedFile(path, content).commit();
  } catch (const Error&) {
    unlink(path.c_str());
    throw;
  }
  return true;
}

}  // namespace gpuacct
