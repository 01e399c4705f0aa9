#include "gpuacct/system/secret.h"

#include <fstream>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/system/terminal.h"

namespace gpuacct {

std::string secret_in_file(const std::string& path) {
  std::ifstream file(path);
  if (!file) fail("{}: it cannot be read; check the path and its permissions", path);
  std::string line;
  while (trim(line).empty()) {
    if (!std::getline(file, line)) fail("{}: the file is empty", path);
  }
  std::string_view secret = line;
  strip_prefix(secret, "\xef\xbb\xbf");
  if (trim(secret).empty()) fail("{}: the file is empty", path);
  return std::string(trim(secret));
}

std::string secret_in_environment(const std::string& name) {
  const std::string value = environment(name.c_str()).value_or("");
  if (trim(value).empty()) fail("the environment variable {} is not set", name);
  return std::string(trim(value));
}

}  // namespace gpuacct
