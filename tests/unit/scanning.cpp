/// The short cuts that reading takes for speed, each against the plain way.

#include <rapidcheck.h>

#include <array>

#include "gpuacct/base/compact_text.h"
#include "gpuacct/base/scan.h"
#include "gpuacct/input/document.h"
#include "list_items.h"
#include "testing.h"

namespace gpuacct {
namespace {

std::size_t below(std::size_t count) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, count));
}

/// Few letters, so that texts often differ in one byte only.
std::string any_text(std::string_view letters, std::size_t longest) {
  std::string text(below(longest + 1), letters.front());
  for (char& c : text) c = below(8) == 0 ? letters[below(letters.size())] : c;
  return text;
}

using Samples = std::vector<std::pair<std::int64_t, std::string>>;

/// Mostly a regular series, with some changes of value, gaps, repeats and steps back.
std::string any_series() {
  const std::string space = std::array{"", " ", "\n      "}.at(below(3));
  std::string text = R"({"metric":)" + space + R"({"pod":"a}\"["},)" + space + R"("values":)" + space + "[";
  std::int64_t at = std::array<std::int64_t, 3>{1759276800, 999999000, 9999999000}.at(below(10) / 4 * below(2));
  std::string value = "1";
  for (std::size_t left = below(12); left > 0; --left) {
    if (below(6) == 0) value = std::array{"1", "2", "25836912640", "25836912641", "", "NaN"}.at(below(6));
    at += below(8) > 0 ? 900 : std::array{1800, 0, -900, 1}.at(below(4));
    text += fmt::format("[{}{},{}\"{}\"{}]{}{}", space, at, space, value, space, left > 1 ? "," : "", space);
  }
  return text + "]}";
}

/// Nothing if it is refused.
template <typename Read>
std::optional<Samples> samples_in(const std::string& text, const Read& read) {
  const TextFile file = TextFile::from_bytes(text);
  Samples samples;
  return error_of([&] { read(file.text(), samples); }) == "no error" ? std::optional(samples) : std::nullopt;
}

void read_as_series(std::string_view text, Samples& samples) {
  with_time_series(text, [&](const TimeSeries& series) {
    for (const SampleRun& run : series.runs) {
      for (std::int64_t index = 0; index < run.count; ++index) samples.emplace_back(run.millis(index), run.value);
    }
  });
}

void read_as_json(std::string_view text, Samples& samples) {
  with_json(text, [&](Value series) {
    for (const Value item : series["values"].items()) samples.emplace_back(item.sample().millis, item.sample().text);
  });
  std::ranges::stable_sort(samples, {}, &Samples::value_type::first);
}

}  // namespace

TEST_CASE("a series has the samples that the JSON parser finds, or both refuse it") {
  for (int round = 0; round < 10; ++round) {
    CHECK(rc::check([&] {
      std::string text = any_series();
      RC_ASSERT(samples_in(text, read_as_json).has_value());
      RC_ASSERT(samples_in(text, read_as_series) == samples_in(text, read_as_json));
      const std::string_view typos = "[],\"\\ 0.-\t}";
      const std::size_t first = text.find("values") + 7;
      text.replace(first + below(text.size() - first), below(2), below(2), typos[static_cast<std::size_t>(round)]);
      RC_ASSERT(samples_in(text, read_as_series) == samples_in(text, read_as_json));
    }));
  }
}

TEST_CASE("the items of a long list are cut apart whatever their strings hold") {
  CHECK(rc::check([] {
    std::vector<std::string> texts(below(4) + 1);
    std::vector<std::string> items;
    for (std::string& text : texts) {
      text = any_text("a\"\\{}[]", 200);
      items.push_back(R"({"text": ")" + replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\"") + "\"}");
    }
    const TextFile file = TextFile::from_bytes(R"({"items": [)" + join(items, ", ") + "]}");
    std::vector<std::string> found;
    each_document(file, file.text(), std::array<std::string_view, 1>{"items"}, [&](const Document& document) {
      document.each("items", [&](Value item) { found.emplace_back(item["text"].text()); });
    });
    RC_ASSERT(found == texts);
  }));
}

TEST_CASE("lists that are cut up as they arrive have all their items in order, or are refused as a file is") {
  for (const std::string_view typo : {"", ",", "]", "}", "{", "\"", "\\", "\x1b[0m"}) {
    CHECK(rc::check([&] {
      std::string text;
      ItemTexts expected;
      for (std::size_t documents = below(3) + 1; documents > 0; --documents) {
        std::vector<std::string> items(below(9));
        for (std::string& item : items) {
          expected.push_back(any_text("a\"\\{}[],", 40));
          item = R"({"a": ")" + replace_all(replace_all(expected.back(), "\\", "\\\\"), "\"", "\\\"") + "\"}";
        }
        expected.push_back(std::to_string(items.size()));
        text +=
            fmt::format("{{\"v\": {{\"items\": 1}}, \"items\": [\n{}\n], \"kind\": \"]}}\"}}\n", join(items, ",\n"));
      }
      const auto in_parts = [&] { return items_in_parts(text, below(30) + 1, below(100), below(2) == 0 ? 1 : 3); };
      RC_ASSERT(in_parts() == expected);
      text.replace(1 + below(text.size() - 1), below(2), typo);
      if (below(4) == 0) text.resize(1 + below(text.size()));
      RC_ASSERT(in_parts() == items_in_whole(text));
    }));
  }
}

TEST_CASE("ten digits are read as the library reads them, and any other byte among them is seen") {
  for (const std::string digits : {"1759276800", "1000000000", "9999999999", "1234567890"}) {
    for (std::size_t at = 0; at < digits.size(); ++at) {
      for (int byte = 0; byte < 256; ++byte) {
        std::string text = digits;
        text[at] = static_cast<char>(byte);
        REQUIRE(leading_epoch(text + "5") == (all_digits(text) && text.front() != '0' ? std::stoll(text) : 0));
      }
    }
  }
  CHECK(leading_epoch("175927680") == 0);
}

TEST_CASE("names of any length keep their text, their equality and their order") {
  CHECK(rc::check([] {
    const std::string left = any_text({"ab\0", 3}, 40);
    std::string right = left.substr(0, left.size() - below(std::min<std::size_t>(left.size(), 1) + 1));
    if (!right.empty()) right[below(right.size())] = 'b';
    RC_ASSERT(Symbol(left).str() == left);
    RC_ASSERT(Symbol(right).str() == right);
    RC_ASSERT(CompactText(left).str() == left);
    RC_ASSERT((CompactText(left) == CompactText(right)) == (left == right));
    RC_ASSERT((CompactText(left) < CompactText(right)) == (left < right));
    RC_ASSERT(starts_with_short(left, right) == left.starts_with(right));
  }));
}

TEST_CASE("more names than any cache holds stay apart") {
  std::vector<Symbol> symbols;
  const auto name = [](std::size_t number) { return fmt::format("a-long-prefix-{}-and-a-long-suffix", number); };
  for (std::size_t number = 0; number < 30000; ++number) symbols.emplace_back(name(number));
  std::size_t right = 0;
  for (std::size_t number = 0; number < symbols.size(); ++number)
    right += symbols[number].str() == name(number) && Symbol(name(number)) == symbols[number] ? 1U : 0U;
  CHECK(right == symbols.size());
}

}  // namespace gpuacct
