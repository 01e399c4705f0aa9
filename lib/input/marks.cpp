#include "gpuacct/input/marks.h"

#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr char escape = '\x1b';

/// The length of the code that `text` begins with; 0 if its escape byte begins none. A job's name can hold anything, so
/// a code never takes a line end or a separator of cells with it.
std::size_t code_length(std::string_view text) {
  text = text.substr(0, longest_terminal_code);
  if (text.starts_with("\x1b(B")) return 3;  // From `tput sgr0`.
  if (text.starts_with("\x1b[")) {
    const std::size_t end = text.find_first_not_of("0123456789;:?", 2);
    return end != npos && is_letter(text[end]) ? end + 1 : 0;
  }
  if (!text.starts_with("\x1b]")) return 0;
  const std::size_t end = text.find_first_of("\a\x1b\n|", 2);  // A window's title.
  return end == npos ? 0 : text[end] == '\a' ? end + 1 : text.substr(end, 2) == "\x1b\\" ? end + 2 : 0;
}

std::size_t find_code(std::string_view text) {
  std::size_t at = text.find(escape);
  while (at != npos && code_length(text.substr(at)) == 0) at = text.find(escape, at + 1);
  return at;
}

std::size_t find_byte_order_mark(std::string_view text, std::size_t from) {
  std::size_t at = text.find(byte_order_mark, from);
  while (at != npos && at != 0 && text[at - 1] != '\n' && text[at - 1] != '\r') at = text.find(byte_order_mark, at + 1);
  return at;
}

}  // namespace

bool has_terminal_codes(std::string_view text) { return find_code(text) != npos; }

bool has_marks(std::string_view text) { return has_terminal_codes(text) || find_byte_order_mark(text, 0) != npos; }

std::string strip_marks(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  for (std::size_t at = find_code(text); at != npos; at = find_code(text)) {
    plain += text.substr(0, at);
    text.remove_prefix(at + code_length(text.substr(at)));
  }
  plain += text;
  if (find_byte_order_mark(plain, 0) == npos) return plain;
  std::string kept;
  kept.reserve(plain.size());
  std::size_t from = 0;
  for (std::size_t at = find_byte_order_mark(plain, 0); at != npos; at = find_byte_order_mark(plain, from)) {
    kept.append(plain, from, at - from);
    from = at + byte_order_mark.size();
  }
  kept.append(plain, from);
  return kept;
}

}  // namespace gpuacct
