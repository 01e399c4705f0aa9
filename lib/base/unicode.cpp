#include "gpuacct/base/unicode.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "gpuacct/base/error.h"
#include "gpuacct/base/format.h"

namespace gpuacct {
namespace {

struct Character {
  std::uint32_t code;
  std::size_t length;
  bool valid;
};

Character first_character(std::string_view text) {
  const std::uint32_t lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return {lead, 1, true};
  const Character invalid{lead, 1, false};
  const std::size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc2 || lead > 0xf4 || text.size() < length) return invalid;
  std::uint32_t code = lead & (0xffU >> (length + 1));
  for (const char c : text.substr(1, length - 1)) {
    const std::uint32_t byte = static_cast<unsigned char>(c);
    if ((byte & 0xc0U) != 0x80) return invalid;
    code = code << 6U | (byte & 0x3fU);
  }
  constexpr std::array<std::uint32_t, 5> least{0, 0, 0x80, 0x800, 0x10000};
  if (code < least.at(length) || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) return invalid;
  return {code, length, true};
}

using Range = std::pair<std::uint32_t, std::uint32_t>;

bool among(std::uint32_t code, std::initializer_list<Range> ranges) {
  return std::ranges::any_of(ranges, [&](Range range) { return code >= range.first && code <= range.second; });
}

/// Not wcwidth, whose answer depends on the locale.
std::size_t cells(std::uint32_t code) {
  if (code < 0x300) return 1;
  if (among(code, {{0x300, 0x36f}, {0x200b, 0x200d}, {0xfe00, 0xfe0f}})) return 0;
  const bool wide = among(code, {{0x1100, 0x115f},
                                 {0x2e80, 0xa4cf},
                                 {0xac00, 0xd7a3},
                                 {0xf900, 0xfaff},
                                 {0xfe30, 0xfe6f},
                                 {0xff00, 0xff60},
                                 {0x1f300, 0x1faff},
                                 {0x20000, 0x3fffd}});
  return wide ? 2 : 1;
}

std::string convert(std::string_view bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) fail("cannot convert {} here; save it as UTF-8", encoding);
  std::string text(bytes.size() * 3, '\0');
  char* in = const_cast<char*>(bytes.data());
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  if (in_left != 0) fail("byte {} is not valid {}; save the file as UTF-8", bytes.size() - in_left, encoding);
  text.resize(text.size() - out_left);
  return text;
}

}  // namespace

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const Character character = first_character(text);
    if (!character.valid) return false;
    text.remove_prefix(character.length);
  }
  return true;
}

std::string utf16_to_utf8(std::string_view bytes, bool big_endian) {
  return convert(bytes, big_endian ? "UTF-16BE" : "UTF-16LE");
}

std::string windows1252_to_utf8(std::string_view bytes) { return convert(bytes, "WINDOWS-1252"); }

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const auto [code, length, valid] = first_character(text);
    if (code == '\n' || code == '\t' || code == '\r') {
      shown += code == '\n' ? "\\n" : code == '\t' ? "\\t" : "\\r";
    } else if (!valid || code < 0x20 || code == 0x7f) {
      shown += fmt::format("\\x{:02x}", code);
    } else if (among(code, {{0x80, 0x9f}, {0x2028, 0x202e}, {0x2066, 0x2069}})) {
      shown += fmt::format("\\u{:04x}", code);
    } else {
      shown += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  return shown;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const Character character = first_character(text);
    width += cells(character.code);
    text.remove_prefix(character.length);
  }
  return width;
}

std::string shorten(std::string_view text, std::size_t width) {
  if (display_width(text) <= width) return std::string(text);
  const std::string mark(std::min<std::size_t>(3, width), '.');
  std::size_t length = 0;
  for (std::size_t used = mark.size();;) {
    const Character character = first_character(text.substr(length));
    used += cells(character.code);
    if (used > width) return std::string(text.substr(0, length)) + mark;
    length += character.length;
  }
}

}  // namespace gpuacct
