#pragma once

#include <arpa/inet.h>

#include <string>

namespace gpuacct {

/// `host` is in lower case, and an IPv6 address has no brackets.
inline bool is_loopback_host(const std::string& host) {
  in_addr number{};
  return host == "localhost" || host == "::1" ||
         (host.starts_with("127.") && inet_pton(AF_INET, host.c_str(), &number) == 1);
}

}  // namespace gpuacct
