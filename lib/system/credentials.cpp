#include "gpuacct/system/credentials.h"

#include <algorithm>

#include "curl.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/system/secret.h"
#include "url.h"

namespace gpuacct {
namespace {

using namespace curl;

void require_encryption(const Endpoint& endpoint, std::string_view what) {
  if (parse_url(endpoint.url).scheme != "https" && !is_loopback(endpoint.url))
    fail("a {} would go to {} unencrypted; use https", what, origin_of(endpoint.url));
}

}  // namespace

std::string secret_of(const Endpoint& endpoint, const HttpHeader& header) {
  require_encryption(endpoint, "secret header");
  std::string secret = header.file.empty() ? secret_in_environment(header.variable) : secret_in_file(header.file);
  if (!std::ranges::all_of(secret, [](char c) { return c >= ' ' && c < '\x7f'; }))
    fail("{} holds more than a header's value; keep the value alone",
         header.file.empty() ? "$" + header.variable : header.file);
  return secret;
}

std::string secret_of(const Endpoint& endpoint) {
  const bool is_token = endpoint.user.empty();
  const std::string& file = is_token ? endpoint.token_file : endpoint.password_file;
  const std::string& variable = is_token ? endpoint.token_env : endpoint.password_env;
  if (file.empty() && variable.empty()) return {};
  std::string secret = file.empty() ? secret_in_environment(variable) : secret_in_file(file);
  if (is_token && !std::ranges::all_of(secret, [](char c) { return c > ' ' && c < '\x7f'; }))
    fail("{} holds more than a token; keep the token alone", file.empty() ? "$" + variable : file);
  require_encryption(endpoint, is_token ? "token" : "password");
  return secret;
}

}  // namespace gpuacct
