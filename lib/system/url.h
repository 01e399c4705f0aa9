#pragma once

#include <string>
#include <string_view>

namespace gpuacct {

/// Where a URL leads. libcurl has a parser only from 7.62, and RHEL 8 has 7.61.
struct Url {
  std::string scheme;  ///< In lower case.
  std::string host;    ///< An IPv6 address has its brackets.
  std::string port;
  bool has_user = false;

  [[nodiscard]] std::string bare_host() const { return host.starts_with('[') ? host.substr(1, host.size() - 2) : host; }
};

/// Empty unless the text is so plain a URL that libcurl cannot find another host in it.
Url parse_url(std::string_view text);

}  // namespace gpuacct
