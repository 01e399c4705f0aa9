#include "url.h"

#include <algorithm>

#include "gpuacct/base/text.h"

/// libcurl parses URLs for its callers only from 7.62, and RHEL 8 has 7.61.
namespace gpuacct {
namespace {

bool is_host(std::string_view host) {
  const bool is_ipv6 = host.starts_with('[') && host.ends_with(']');
  const std::string_view name = is_ipv6 ? host.substr(1, host.size() - 2) : host;
  const std::string_view marks = is_ipv6 ? "-._:%" : "-._";
  return !name.empty() && std::ranges::all_of(name, [&](char c) {
    return is_letter(c) || is_digit(c) || contains(marks, {&c, 1}) || static_cast<unsigned char>(c) > 0x7f;
  });
}

bool is_port(std::string_view port) {
  constexpr int highest = 65535;
  return port.empty() || (all_digits(port) && to_integer(port).value_or(highest + 1) <= highest);
}

}  // namespace

Url parse_url(std::string_view text) {
  if (!contains(text, "://") || std::ranges::any_of(text, [](unsigned char c) { return c <= ' ' || c == 0x7f; }))
    return {};
  const std::string_view rest = after(text, "://");
  const std::string_view authority = rest.substr(0, rest.find_first_of("/?#"));
  const bool has_user = contains(authority, "@");
  const std::string_view address = has_user ? authority.substr(authority.rfind('@') + 1) : authority;
  const std::string_view host = address.substr(0, address.ends_with(']') ? address.size() : address.rfind(':'));
  const std::string_view port = address.substr(std::min(address.size(), host.size() + 1));
  if (!is_host(host) || !is_port(port)) return {};
  return {lower(before(text, "://")), std::string(host), std::string(port), has_user};
}

}  // namespace gpuacct
