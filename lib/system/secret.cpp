#include "gpuacct/system/secret.h"

#include <fstream>
#include <sstream>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/unicode.h"
#include "gpuacct/system/terminal.h"

namespace gpuacct {
namespace {

/// No message shows any of the text.
std::string checked(std::string_view text, std::string_view place) {
  const std::string_view secret = trim(text);
  if (contains(secret, "\n")) fail("{}: it has several lines; keep the secret alone", place);
  if (secret.size() > 1 && secret.front() == secret.back() && contains("\"'", secret.substr(0, 1)))
    fail("{}: the secret is in quotes; remove them", place);
  return std::string(secret);
}

}  // namespace

std::string secret_in_file(const std::string& path) {
  const std::ifstream file(path);
  if (!file) fail("{}: it cannot be read; check the path and its permissions", path);
  std::ostringstream bytes;
  bytes << file.rdbuf();
  std::string content = bytes.str();
  // PowerShell's > writes UTF-16.
  if (is_utf16(content)) content = in_file(path, [&] { return utf16_to_utf8(content); });
  std::string_view text = content;
  strip_prefix(text, "\xef\xbb\xbf");
  if (trim(text).empty()) fail("{}: the file is empty", path);
  return checked(text, path);
}

std::string secret_in_environment(const std::string& name) {
  const std::string value = environment(name.c_str()).value_or("");
  if (trim(value).empty()) fail("the environment variable {} is not set", name);
  return checked(value, "$" + name);
}

}  // namespace gpuacct
