#pragma once

#include <curl/curl.h>

#include <memory>
#include <string>

#include "gpuacct/system/http.h"

/// What HTTP and mail both need of libcurl.
namespace gpuacct::curl {

template <auto release>
struct Release {
  void operator()(auto* pointer) const { release(pointer); }
};
template <typename Type, auto release>
using Owned = std::unique_ptr<Type, Release<release>>;
using Handle = Owned<CURL, curl_easy_cleanup>;

Handle new_handle();

bool is_loopback(const std::string& url);

void set_certificates(CURL* handle, const Endpoint& endpoint);
/// libcurl's detailed text has timings in it, and so would make one fault look like many.
std::string describe_error(CURLcode code, const std::string& detail);

}  // namespace gpuacct::curl
