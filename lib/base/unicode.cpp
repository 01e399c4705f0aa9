#include "gpuacct/base/unicode.h"

#include <iconv.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdint>

#include "gpuacct/base/error.h"
#include "gpuacct/base/format.h"

namespace gpuacct {
namespace {

struct Character {
  utf8proc_int32_t code;  ///< Negative for a byte that is not UTF-8.
  std::size_t length;

  [[nodiscard]] std::size_t cells() const {
    return code < 0x80 ? 1 : static_cast<std::size_t>(utf8proc_charwidth(code));
  }
};

Character first_character(std::string_view text) {
  utf8proc_int32_t code = -1;
  const utf8proc_ssize_t length =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
  return length > 0 ? Character{code, static_cast<std::size_t>(length)} : Character{-1, 1};
}

/// Controls, line separators, and the marks that turn the direction of the text.
bool steers_a_terminal(utf8proc_int32_t code) {
  return (code >= 0x80 && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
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
    if (character.code < 0) return false;
    text.remove_prefix(character.length);
  }
  return true;
}

bool is_utf16(std::string_view bytes) { return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"); }

std::string utf16_to_utf8(std::string_view bytes) { return convert(bytes, "UTF-16"); }

std::string windows1252_to_utf8(std::string_view bytes) { return convert(bytes, "WINDOWS-1252"); }

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const auto [code, length] = first_character(text);
    if (code == '\n' || code == '\t' || code == '\r') {
      shown += code == '\n' ? "\\n" : code == '\t' ? "\\t" : "\\r";
    } else if (code < 0x20 || code == 0x7f) {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    } else if (steers_a_terminal(code)) {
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
    width += character.cells();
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
    used += character.cells();
    if (used > width) return std::string(text.substr(0, length)) + mark;
    length += character.length;
  }
}

}  // namespace gpuacct
