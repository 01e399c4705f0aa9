#include "gpuacct/input/json.h"

#include <simdjson.h>

#include <cmath>
#include <memory>
#include <new>
#include <type_traits>

#include "gpuacct/base/error.h"
#include "gpuacct/base/fraction.h"
#include "gpuacct/base/text.h"
#include "gpuacct/input/text_file.h"
#include "json_syntax.h"

namespace gpuacct {

namespace dom = simdjson::dom;
static_assert(TextFile::padding >= simdjson::SIMDJSON_PADDING);

/// Keeps simdjson out of the header, where it would cost every reader seconds of compile time.
struct ValueAccess {
  static_assert(sizeof(dom::element) <= sizeof(Value::element_) && alignof(dom::element) <= alignof(Value) &&
                std::is_trivially_copyable_v<dom::element>);

  static const dom::element& element(const Value& value) {
    return *std::launder(reinterpret_cast<const dom::element*>(value.element_.data()));
  }
  /// Lists are filled with this, since copying a Value that was just written stalls the processor.
  static void set(Value& value, dom::element element) {
    new (value.element_.data()) dom::element(element);
    value.exists_ = !element.is_null();
  }
  static Value wrap(dom::element element) {
    Value value;
    set(value, element);
    return value;
  }
};

namespace {

template <typename Kind>
Kind expect(const Value& value, std::string_view kind) {
  Kind result;
  if (ValueAccess::element(value).get(result) != simdjson::SUCCESS) {
    fail("expected {}, found {}", kind, quote(simdjson::minify(ValueAccess::element(value))));
  }
  return result;
}

bool read_sample(dom::element element, Value::Sample& sample) {
  dom::array pair;
  if (element.get(pair) != simdjson::SUCCESS || pair.size() != 2) return false;
  auto cursor = pair.begin();
  constexpr std::int64_t latest = 250'000'000'000;
  std::int64_t whole = 0;
  double seconds = 0;
  if ((*cursor).get(whole) == simdjson::SUCCESS && whole >= 0 && whole < latest) {
    sample.millis = whole * 1000;
  } else if ((*cursor).get(seconds) == simdjson::SUCCESS && seconds >= 0 && seconds < latest) {
    sample.millis = std::llround(seconds * 1000);
  } else {
    return false;
  }
  return (*++cursor).get(sample.text) == simdjson::SUCCESS;
}

/// A parser keeps its buffers between uses. Each level of nesting on a thread has its own.
class Lease {
 public:
  Lease() {
    if (!idle().empty()) {
      parser_ = std::move(idle().back());
      idle().pop_back();
    } else {
      parser_ = std::make_unique<dom::parser>();
    }
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() { idle().push_back(std::move(parser_)); }
  dom::parser* operator->() { return parser_.get(); }

 private:
  static std::vector<std::unique_ptr<dom::parser>>& idle() {
    thread_local std::vector<std::unique_ptr<dom::parser>> parsers;
    return parsers;
  }
  std::unique_ptr<dom::parser> parser_;
};

simdjson::error_code parse_and_use(std::string_view text, const std::function<void(Value)>& use) {
  Lease parser;
  dom::element root;
  const simdjson::error_code error = parser->parse(text.data(), text.size(), false).get(root);
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  if (error == simdjson::SUCCESS) use(ValueAccess::wrap(root));
  return error;
}

}  // namespace

bool Value::is_object() const { return exists() && ValueAccess::element(*this).is_object(); }

bool Value::is_array() const { return exists() && ValueAccess::element(*this).is_array(); }

[[gnu::flatten]] Value Value::operator[](std::string_view key) const {
  dom::element found;
  if (!exists() || ValueAccess::element(*this).at_key(key).get(found) != simdjson::SUCCESS) return {};
  return ValueAccess::wrap(found);
}

std::string_view Value::text() const {
  std::string_view text;
  return exists() && ValueAccess::element(*this).get(text) == simdjson::SUCCESS ? text : std::string_view();
}

std::string Value::scalar() const {
  if (!exists()) return {};
  const dom::element element = ValueAccess::element(*this);
  if (element.is_number() || element.is_bool()) return simdjson::minify(element);
  return std::string(expect<std::string_view>(*this, "a single value"));
}

std::optional<std::int64_t> Value::integer() const {
  if (!exists()) return std::nullopt;
  if (std::int64_t number = 0; ValueAccess::element(*this).get(number) == simdjson::SUCCESS) return number;
  const auto number = Fraction::parse(scalar());
  if (!number || !number->is_whole()) fail("expected a whole number, found {}", quote(scalar()));
  return number->to_integer();
}

bool Value::is_true() const {
  bool flag = false;
  return exists() && (ValueAccess::element(*this).get(flag) == simdjson::SUCCESS ? flag : lower(text()) == "true");
}

[[gnu::flatten]] std::vector<Value> Value::items() const {
  std::vector<Value> items;
  if (!exists()) return items;
  const auto array = expect<dom::array>(*this, "a list");
  items.reserve(array.size());
  for (const dom::element element : array) ValueAccess::set(items.emplace_back(), element);
  return items;
}

[[gnu::flatten]] std::vector<std::pair<std::string_view, Value>> Value::members() const {
  std::vector<std::pair<std::string_view, Value>> members;
  if (!exists()) return members;
  const auto object = expect<dom::object>(*this, "a mapping");
  members.reserve(object.size());
  for (auto field = object.begin(); field != object.end(); ++field) {
    auto& [key, value] = members.emplace_back();
    key = field.key();
    ValueAccess::set(value, field.value());
  }
  return members;
}

Value::Sample Value::sample() const {
  Sample sample{};
  if (!exists()) fail("null is not a sample; expected [seconds, \"value\"]");
  if (!read_sample(ValueAccess::element(*this), sample))
    fail("{} is not a sample; expected [seconds, \"value\"]", quote(simdjson::minify(ValueAccess::element(*this))));
  return sample;
}

void with_json(std::string_view text, const std::function<void(Value)>& use) {
  const simdjson::error_code error = parse_and_use(text, use);
  if (error == simdjson::DEPTH_ERROR) fail("the JSON is nested over 1024 deep; no cluster tool writes that");
  if (error != simdjson::SUCCESS) {
    throw find_json_error(text).value_or(Error(fmt::format("not valid JSON ({})", simdjson::error_message(error))));
  }
}

bool try_json(std::string_view text, const std::function<void(Value)>& use) {
  return parse_and_use(text, use) == simdjson::SUCCESS;
}

}  // namespace gpuacct
