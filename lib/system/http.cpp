#include "gpuacct/system/http.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>
#include <memory>
#include <thread>

#include "curl.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/system/credentials.h"
#include "url.h"

namespace gpuacct {
namespace {

using namespace curl;

constexpr std::size_t most_body = std::size_t{2} << 30U;
/// A server that asks for a longer wait is taken to be down.
constexpr Seconds longest_wait = minute;

std::size_t append_body(char* data, std::size_t, std::size_t count, void* target) {
  auto& body = *static_cast<std::string*>(target);
  if (body.size() + count > most_body) return 0;
  try {
    body.append(data, count);
  } catch (const std::bad_alloc&) {
    return 0;
  }
  return count;
}

/// The text of an error is shown, and a proxy's may quote the request, or only the key of `ApiKey KEY`.
std::string without_secrets(std::string text, const std::vector<std::string>& secrets) {
  for (const std::string& secret : secrets) {
    const std::string_view key = secret.empty() || contains(text, secret) ? secret : words(secret).back();
    if (!key.empty()) text = replace_all(text, key, "(secret)");
  }
  return text;
}

/// Retry-After has seconds or a date. libcurl reads it itself only from 7.66.
std::size_t note_retry_after(char* data, std::size_t, std::size_t count, void* target) {
  const std::string_view line(data, count);
  constexpr std::size_t longest = 100;
  if (count > longest || lower(before(line, ":")) != "retry-after") return count;
  const std::string value(trim(after(line, ":")));
  *static_cast<Seconds*>(target) = all_digits(value) ? to_integer(value).value_or(longest_wait + 1)
                                                     : curl_getdate(value.c_str(), nullptr) - std::time(nullptr);
  return count;
}

struct Attempt {
  HttpResponse response;
  CURLcode code = CURLE_OK;
  std::string error;
  Seconds retry_after = 0;

  [[nodiscard]] bool is_passing() const {
    const auto dropped = {CURLE_COULDNT_CONNECT, CURLE_OPERATION_TIMEDOUT, CURLE_GOT_NOTHING, CURLE_PARTIAL_FILE,
                          CURLE_RECV_ERROR,      CURLE_SEND_ERROR,         CURLE_HTTP2,       CURLE_HTTP2_STREAM};
    return code == CURLE_OK ? response.status == 429 || response.status >= 500 : std::ranges::count(dropped, code) > 0;
  }
};

Attempt try_once(const Endpoint& endpoint, const HttpRequest& request) {
  const Handle handle = new_handle();
  Owned<curl_slist, curl_slist_free_all> headers;
  const auto add_header = [&](const std::string& line) {
    headers.reset(curl_slist_append(headers.release(), line.c_str()));
  };
  const auto set = [&](CURLoption option, auto value) { curl_easy_setopt(handle.get(), option, value); };
  add_header("Accept: application/json");
  const std::string secret = secret_of(endpoint);
  if (!endpoint.user.empty()) {
    set(CURLOPT_USERNAME, endpoint.user.c_str());
    set(CURLOPT_PASSWORD, secret.c_str());
  } else if (!secret.empty()) {
    add_header(fmt::format("Authorization: {} {}",
                           endpoint.token_scheme.empty() ? request.token_scheme : endpoint.token_scheme, secret));
  }
  if (!endpoint.tenant.empty()) add_header("X-Scope-OrgID: " + endpoint.tenant);
  std::vector<std::string> secrets{secret};
  for (const HttpHeader& header : endpoint.headers)
    add_header(header.name + ": " +
               (header.value.empty() ? secrets.emplace_back(secret_of(endpoint, header)) : header.value));
  if (!request.body.empty()) {
    add_header("Content-Type: " + request.content_type);
    set(CURLOPT_POSTFIELDS, request.body.c_str());
  }
  set_certificates(handle.get(), endpoint);
  if (is_loopback(endpoint.url)) set(CURLOPT_NOPROXY, "*");
  const bool doubled = endpoint.url.ends_with('/') && request.path.starts_with('/');
  Attempt attempt;
  std::array<char, CURL_ERROR_SIZE> error{};
  set(CURLOPT_URL, (endpoint.url + request.path.substr(doubled ? 1 : 0)).c_str());
  set(CURLOPT_HTTPHEADER, headers.get());
  set(CURLOPT_USERAGENT, "gpuacct");
  set(CURLOPT_ACCEPT_ENCODING, is_loopback(endpoint.url) ? "identity" : "");
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_TIMEOUT, static_cast<long>(request.timeout));
  set(CURLOPT_CONNECTTIMEOUT, static_cast<long>(std::min<Seconds>(request.timeout, 15)));
  set(CURLOPT_ERRORBUFFER, error.data());
  set(CURLOPT_WRITEFUNCTION, append_body);
  set(CURLOPT_WRITEDATA, &attempt.response.body);
  set(CURLOPT_HEADERFUNCTION, note_retry_after);
  set(CURLOPT_HEADERDATA, &attempt.retry_after);
  attempt.code = curl_easy_perform(handle.get());
  set(CURLOPT_ERRORBUFFER, nullptr);
  curl_easy_getinfo(handle.get(), CURLINFO_RESPONSE_CODE, &attempt.response.status);
  attempt.error = describe_error(attempt.code, error.data());
  HttpResponse& response = attempt.response;
  if (response.status != 200) response.body = without_secrets(std::move(response.body), secrets);
  if (request.took_too_long == nullptr) return attempt;
  long sent = 0;
  curl_easy_getinfo(handle.get(), CURLINFO_REQUEST_SIZE, &sent);
  if (attempt.code == CURLE_OPERATION_TIMEDOUT && sent > 0) {
    response = {.body = attempt.error, .timed_out = true};
  } else {
    response.timed_out = attempt.code == CURLE_OK && request.took_too_long(response);
  }
  return attempt;
}

}  // namespace

HttpResponse send(const Endpoint& endpoint, const HttpRequest& request) {
  check_url(endpoint.url);
  std::chrono::milliseconds wait(250);
  for (int number = 1;; ++number, wait *= 2) {
    Attempt attempt = try_once(endpoint, request);
    if (attempt.response.timed_out) return std::move(attempt.response);
    if (attempt.is_passing() && number < request.attempts && attempt.retry_after <= longest_wait) {
      std::this_thread::sleep_for(std::max<std::chrono::milliseconds>(wait, std::chrono::seconds(attempt.retry_after)));
      continue;
    }
    if (attempt.code != CURLE_OK) fail("{}: {}", origin_of(endpoint.url), attempt.error);
    return std::move(attempt.response);
  }
}

std::string advice_on_access(const Endpoint& endpoint) {
  if (!endpoint.user.empty()) return "check the user and the password";
  if (!endpoint.token_file.empty() || !endpoint.token_env.empty()) return "check the token";
  if (std::ranges::any_of(endpoint.headers, [](const HttpHeader& header) { return header.value.empty(); }))
    return "check the headers";
  return "give a token_file, or a user and a password_file";
}

void check_url(const std::string& url) {
  const Url parts = parse_url(url);
  if (parts.scheme != "http" && parts.scheme != "https")
    fail("it is not a URL; expected one that begins with https:// or http://");
  if (parts.has_user)
    fail("the URL has a name or password in it; use a token_file, or user and password_file, instead");
}

std::string origin_of(const std::string& url) {
  const Url parts = parse_url(url);
  return fmt::format("{}://{}{}{}", parts.scheme, parts.host, parts.port.empty() ? "" : ":", parts.port);
}

std::string form_encode(const std::vector<std::pair<std::string_view, std::string>>& fields) {
  std::vector<std::string> pairs;
  for (const auto& [name, value] : fields) {
    const Owned<char, curl_free> escaped(curl_easy_escape(nullptr, value.c_str(), 0));
    pairs.push_back(fmt::format("{}={}", name, escaped.get()));
  }
  return join(pairs, "&");
}

}  // namespace gpuacct
