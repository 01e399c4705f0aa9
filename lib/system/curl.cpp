#include "curl.h"

#include <algorithm>
#include <array>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "loopback.h"
#include "url.h"

namespace gpuacct::curl {

Handle new_handle() {
  static const CURLcode ready = curl_global_init(CURL_GLOBAL_DEFAULT);
  Handle handle(ready == CURLE_OK ? curl_easy_init() : nullptr);
  if (!handle) fail("libcurl cannot start");
  return handle;
}

bool is_loopback(const std::string& url) { return is_loopback_host(lower(parse_url(url).bare_host())); }

void set_certificates(CURL* handle, const Endpoint& endpoint) {
  if (!endpoint.ca_file.empty()) {
    curl_easy_setopt(handle, CURLOPT_CAINFO, endpoint.ca_file.c_str());
    curl_easy_setopt(handle, CURLOPT_CAPATH, nullptr);
  }
  if (endpoint.cert_file.empty()) return;
  curl_easy_setopt(handle, CURLOPT_SSLCERT, endpoint.cert_file.c_str());
  if (!endpoint.key_file.empty()) curl_easy_setopt(handle, CURLOPT_SSLKEY, endpoint.key_file.c_str());
  curl_easy_setopt(handle, CURLOPT_KEYPASSWD, "");  // Else an encrypted key is asked about on the terminal.
}

std::string describe_error(CURLcode code, const std::string& detail) {
  constexpr std::array unverified{51, 60};  // libcurl 7.62 joined the two, and gave one's name to the other.
  if (std::ranges::count(unverified, static_cast<int>(code)) > 0) return detail + "; name its authority with ca_file";
  if (code == CURLE_SSL_CACERT_BADFILE)
    return "the authorities' certificates cannot be read; install ca-certificates, or name a PEM file with ca_file";
  if (code == CURLE_SSL_CERTPROBLEM || contains(detail, "private key"))
    return "the client certificate cannot be used; give cert_file and key_file in PEM, the key without a passphrase";
  if (contains(detail, "alert") && (contains(detail, "certificate") || contains(detail, "unknown ca")))
    return "it wants a client certificate that it trusts; give one with cert_file and key_file";
  return curl_easy_strerror(code);
}

}  // namespace gpuacct::curl
