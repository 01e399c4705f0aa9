#include "curl.h"

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "loopback.h"

namespace gpuacct::curl {

Handle new_handle() {
  static const CURLcode ready = curl_global_init(CURL_GLOBAL_DEFAULT);
  Handle handle(ready == CURLE_OK ? curl_easy_init() : nullptr);
  if (!handle) fail("libcurl cannot start");
  return handle;
}

std::string part_of(const std::string& url, CURLUPart which) {
  const Owned<CURLU, curl_url_cleanup> parts(curl_url());
  char* text = nullptr;
  if (curl_url_set(parts.get(), CURLUPART_URL, url.c_str(), 0) == CURLUE_OK) curl_url_get(parts.get(), which, &text, 0);
  const Owned<char, curl_free> owned(text);
  return text != nullptr ? text : "";
}

bool is_loopback(const std::string& url) {
  const std::string host = lower(part_of(url, CURLUPART_HOST));
  return is_loopback_host(host.starts_with('[') ? host.substr(1, host.size() - 2) : host);
}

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
  if (code == CURLE_PEER_FAILED_VERIFICATION) return detail + "; name its authority with ca_file";
  if (code == CURLE_SSL_CERTPROBLEM || contains(detail, "private key"))
    return "the client certificate cannot be used; give cert_file and key_file in PEM, the key without a passphrase";
  if (contains(detail, "alert") && (contains(detail, "certificate") || contains(detail, "unknown ca")))
    return "it wants a client certificate that it trusts; give one with cert_file and key_file";
  return curl_easy_strerror(code);
}

}  // namespace gpuacct::curl
