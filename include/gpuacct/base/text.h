#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// Small string tools. All of them ignore the locale.
namespace gpuacct {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }
constexpr bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string::npos; }

/// True for one or more digits and nothing else.
bool all_digits(std::string_view text);
std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
std::string upper(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// Removes `prefix` (or `suffix`) from `text` if it is there.
constexpr bool strip_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}
bool strip_suffix(std::string_view& text, std::string_view suffix);

/// What precedes the first `mark` (all of `text` without one), and what follows it (nothing without one).
std::string_view before(std::string_view text, std::string_view mark);
std::string_view after(std::string_view text, std::string_view mark);

/// Keeps empty fields, so there is always at least one.
std::vector<std::string_view> split(std::string_view text, char separator);
/// Splits at separators that stand outside `open` and `close`.
std::vector<std::string_view> split_outside(std::string_view text, char separator, char open, char close);
/// The runs of text between white space.
std::vector<std::string_view> words(std::string_view text);

template <typename Range>
std::string join(const Range& parts, std::string_view separator) {
  std::string joined;
  bool first = true;
  for (const auto& part : parts) {
    if (!first) joined += separator;
    joined += part;
    first = false;
  }
  return joined;
}

/// An optional minus sign and digits that fit 64 bits.
std::optional<std::int64_t> to_integer(std::string_view text);

/// `text` in single quotes for a message, shortened if it is long.
std::string quote(std::string_view text);
/// "1 node", "2 nodes".
std::string counted(std::size_t count, std::string_view noun);
/// The first few names, and how many more there are.
std::string abridged(const std::vector<std::string>& names);
/// "did you mean 'x'?" if a known word is close to `word`, else the list of known words.
std::string suggest(std::string_view word, const std::vector<std::string>& known);
/// The known word that `word` is most likely a typo for.
std::optional<std::string> nearest(std::string_view word, const std::vector<std::string>& known);

/// Orders runs of digits by value, so that wrk-9 comes before wrk-10.
bool natural_less(std::string_view left, std::string_view right);

/// One word for a POSIX shell, quoted only if it has to be.
std::string shell_word(std::string_view text);

}  // namespace gpuacct
