#include "gpuacct/ledger/row.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <bit>
#include <cstring>

#include "gpuacct/base/error.h"

namespace gpuacct {
namespace {

static_assert(std::endian::native == std::endian::little, "Numbers are copied as they lie in memory.");
constexpr std::size_t head_size = 9;

[[noreturn]] void fail_on_value() { fail("the ledger holds a damaged value; restore it from a backup"); }

}  // namespace

Row& Row::add(char tag, std::uint64_t number) {
  std::array<char, head_size> head{tag};
  std::memcpy(&head[1], &number, sizeof number);
  bytes_.append(head.data(), head.size());
  return *this;
}

Row& Row::operator<<(std::nullopt_t) {
  bytes_ += 'n';
  return *this;
}

Row& Row::operator<<(std::string_view text) {
  add('t', text.size()).bytes_ += text;
  return *this;
}

Row& Row::append(std::string_view bytes) {
  bytes_ += bytes;
  return *this;
}

std::int64_t Row::checksum() const { return static_cast<std::int64_t>(XXH3_64bits(bytes_.data(), bytes_.size())); }

std::uint64_t RowReader::take(char tag) {
  if (rest_.size() < head_size || rest_.front() != tag) fail_on_value();
  std::uint64_t number = 0;
  std::memcpy(&number, &rest_[1], sizeof number);
  rest_.remove_prefix(head_size);
  return number;
}

bool RowReader::take_null() {
  if (!rest_.starts_with('n')) return false;
  rest_.remove_prefix(1);
  return true;
}

std::string_view RowReader::text() {
  const std::uint64_t size = take('t');
  const std::string_view text = rest_.substr(0, size);
  rest_.remove_prefix(text.size());
  return text;
}

Symbol RowReader::symbol() {
  const std::string_view name = text();
  return name.empty() ? Symbol() : Symbol(name);
}

std::string_view RowReader::values(std::size_t count) {
  const std::string_view start = rest_;
  for (; count > 0; --count) {
    if (is_text()) {
      text();
    } else if (!take_null()) {
      integer();
    }
  }
  return start.substr(0, start.size() - rest_.size());
}

}  // namespace gpuacct
