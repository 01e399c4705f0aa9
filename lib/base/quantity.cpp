#include "gpuacct/base/quantity.h"

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

/// Takes a suffix off `text` and returns what it multiplies by.
Fraction take_scale(std::string_view& text) {
  const bool binary = text.ends_with('i');
  const std::size_t length = binary ? 2 : 1;
  if (text.size() <= length) return 1;
  const std::string_view ladder = binary ? "KMGTPE" : "kMGTPE";
  const std::size_t up = ladder.find(text[text.size() - length]);
  const std::size_t down = std::string_view("mun").find(text.back());
  if (up == std::string::npos && down == std::string::npos) return 1;
  text.remove_suffix(length);
  if (contains(text, "e") || contains(text, "E")) text = "";  // A suffix or an exponent, never both.
  std::int64_t scale = 1;
  for (std::size_t step = 0; step <= std::min(up, down); ++step) scale *= binary ? 1024 : 1000;
  return up != std::string::npos ? Fraction(scale) : Fraction(1, scale);
}

}  // namespace

Fraction parse_quantity(std::string_view text) {
  std::string_view digits = text;
  const Fraction scale = take_scale(digits);
  const auto number = Fraction::parse(digits);
  if (!number) fail("{} is not a quantity; expected a number such as 4, 500m or 16Gi", quote(text));
  return *number * scale;
}

std::int64_t parse_count(std::string_view text) {
  constexpr std::int64_t most = 1'000'000'000;
  std::string_view digits = text;
  const Fraction scale = take_scale(digits);
  const Fraction count = Fraction::parse(digits).value_or(-1) * scale;
  if (count < 0 || !count.is_whole()) fail("{} is not a count; expected a whole number, 0 or more", quote(text));
  if (count > most) fail("{} is too large for a count; the limit is {}", quote(text), most);
  return count.to_integer();
}

Fraction parse_percent(std::string_view text, std::int64_t least, std::int64_t most) {
  std::string_view number = text;
  const bool has_sign = strip_suffix(number, "%");
  const auto percent = Fraction::parse(trim(number));
  if (!percent || *percent < least || *percent > most || percent->rounded(4) != *percent)
    fail("{} is not a percentage from {}% to {}%", quote(text), least, most);
  if (!has_sign && *percent > 0 && *percent < 1)
    fail("{} could be {}% or {}%; write it with a percent sign", quote(text), text, (*percent * 100).decimal(4));
  return *percent / 100;
}

}  // namespace gpuacct
