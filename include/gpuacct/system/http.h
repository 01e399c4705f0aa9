#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gpuacct/base/interval.h"

namespace gpuacct {

/// A header for every request. Its value is given, or is a secret in a file or the environment.
struct HttpHeader {
  std::string name;
  std::string value;
  std::string file;
  std::string variable;
};

/// A server and its credentials.
struct Endpoint {
  std::string url;
  std::string token_file;  ///< A bearer token, read anew for each request, since tokens are rotated.
  std::string token_env;   ///< Or the environment variable that holds it.
  std::string ca_file;     ///< Trusted instead of the system's authorities.
  std::string user;        ///< For basic authentication, instead of a token.
  std::string password_file;
  std::string password_env;
  std::string cert_file;          ///< A client certificate, in PEM.
  std::string key_file;           ///< Its key, unless that is in the same file.
  std::string tenant;             ///< Sent as X-Scope-OrgID.
  std::string token_scheme = {};  ///< The word before the token, instead of the request's.
  std::vector<HttpHeader> headers = {};
};

struct HttpResponse {
  long status = 0;  ///< 0 if our own time ran out; the body then says so.
  std::string body;
  bool timed_out = false;  ///< Only for a request with `took_too_long`.
};

struct HttpRequest {
  std::string path;  ///< Added to the endpoint's URL.
  std::string body;  ///< It is a POST if there is one.
  std::string content_type = "application/x-www-form-urlencoded";
  Seconds timeout = 2 * minute;  ///< For each attempt.
  int attempts = 4;
  std::string token_scheme = "Bearer";
  /// Set by a caller that can retry with less. A reply for which it is true is not tried again, and neither is a
  /// request that reached the server and ran out of time.
  bool (*took_too_long)(const HttpResponse&) = nullptr;
};

/// TLS is always verified, and a redirect is never followed, so a token or password goes to no other host; nor does it
/// go over plain HTTP, except to loopback. A dropped connection, 429 and 5xx are tried again, with growing waits or as
/// Retry-After says. No reply at all is an Error, which names only the host: the rest of a URL may be a secret.
HttpResponse send(const Endpoint& endpoint, const HttpRequest& request);

/// What to try after a 401 or 403.
std::string advice_on_access(const Endpoint& endpoint);

/// Refuses anything but http and https, and a URL with a password in it.
void check_url(const std::string& url);
/// `https://host:port`.
std::string origin_of(const std::string& url);
std::string form_encode(const std::vector<std::pair<std::string_view, std::string>>& fields);

}  // namespace gpuacct
