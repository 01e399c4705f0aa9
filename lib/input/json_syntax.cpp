#include "json_syntax.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

/// Accepts every value and keeps none.
class Checker final : public nlohmann::json_sax<nlohmann::json> {
 public:
  std::size_t position = 0;
  std::string cause;

  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const string_t&) override { return true; }
  bool string(string_t&) override { return true; }
  bool binary(binary_t&) override { return true; }
  bool start_object(std::size_t) override { return true; }
  bool key(string_t&) override { return true; }
  bool end_object() override { return true; }
  bool start_array(std::size_t) override { return true; }
  bool end_array() override { return true; }
  bool parse_error(std::size_t at, const std::string&, const nlohmann::json::exception& error) override {
    position = at;
    const std::string_view what = error.what();
    cause = before(after(what, contains(what, " - ") ? " - " : "] "), "; last read").substr(0, 100);
    return false;
  }
};

}  // namespace

std::optional<Error> find_json_error(std::string_view text) {
  Checker checker;
  if (nlohmann::json::sax_parse(text.begin(), text.end(), &checker)) return std::nullopt;
  const auto newlines = std::ranges::count(text.substr(0, std::max<std::size_t>(checker.position, 1) - 1), '\n');
  return Error(fmt::format("not valid JSON ({}); save the command's output again, unedited", checker.cause),
               1 + static_cast<std::size_t>(newlines));
}

}  // namespace gpuacct
