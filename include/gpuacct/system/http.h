#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gpuacct/base/interval.h"

namespace gpuacct {

/// A server, and how to be let in.
struct Endpoint {
  std::string url;
  std::string token_file;  ///< A bearer token, read anew for each request, since tokens are rotated.
  std::string token_env;   ///< Or the environment variable that holds it.
  std::string ca_file;     ///< Trusted instead of the system's authorities.
};

struct HttpRequest {
  std::string path;  ///< Added to the endpoint's URL.
  std::string body;  ///< It is a POST if there is one.
  std::string content_type = "application/x-www-form-urlencoded";
  Seconds timeout = 2 * minute;  ///< For each attempt.
  int attempts = 4;
};

struct HttpResponse {
  long status = 0;
  std::string body;
};

/// TLS is always verified, and a redirect is never followed, so a token goes to no other host; nor does it go over
/// plain HTTP, except to loopback. A dropped connection, 429 and 5xx are tried again, with growing waits or as
/// Retry-After says. No reply at all is an Error, which names only the host: the rest of a URL may be a secret.
HttpResponse send(const Endpoint& endpoint, const HttpRequest& request);

/// Refuses anything but http and https, and a URL with a password in it.
void check_url(const std::string& url);
/// `https://host:port`.
std::string origin_of(const std::string& url);
std::string form_encode(const std::vector<std::pair<std::string_view, std::string>>& fields);

}  // namespace gpuacct
