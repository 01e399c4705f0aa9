#include "gpuacct/views/pager.h"

#include <algorithm>

#include "gpuacct/base/format.h"
#include "gpuacct/base/unicode.h"

namespace gpuacct {

using Kind = Key::Kind;

void Pager::type(Key key) {
  first_ = 0;
  typing_ = key.kind != Kind::enter && key.kind != Kind::escape;
  if (key.kind == Kind::byte) search_ += key.byte;
  if (key.kind != Kind::backspace || search_.empty()) return;
  search_.pop_back();
  while (!is_utf8(search_)) search_.pop_back();
}

bool Pager::press(Key key) {
  if (key.kind == Kind::escape) search_.clear();
  if (typing_) {
    type(key);
    return true;
  }
  typing_ = key.byte == '/';
  if (key.kind == Kind::down || key.byte == 'j') ++first_;
  if (key.kind == Kind::up || key.byte == 'k') first_ -= std::min<std::size_t>(first_, 1);
  if (key.kind == Kind::next_page || key.byte == ' ') first_ += page_;
  if (key.kind == Kind::previous_page || key.byte == 'b') first_ -= std::min(first_, page_);
  if (key.kind == Kind::home || key.byte == 'g') first_ = 0;
  if (key.kind == Kind::end || key.byte == 'G') first_ = last_first_;
  return key.byte != 'q';
}

std::vector<std::string> Pager::window(const std::vector<std::string>& lines, std::size_t width, std::size_t height) {
  page_ = std::max<std::size_t>(height, 2) - 1;
  last_first_ = lines.size() - std::min(lines.size(), page_);
  first_ = std::min(first_, last_first_);
  const std::size_t end = std::min(lines.size(), first_ + page_);
  std::vector<std::string> shown;
  for (std::size_t index = first_; index < first_ + page_; ++index) shown.push_back(index < end ? lines[index] : "");
  const std::string filter = search_.empty() ? "/ filter" : "filter: " + search_ + " (Esc clears)";
  const std::string keys =
      fmt::format("q quit  arrows scroll  {}  lines {}-{} of {}", filter, first_ + 1, end, lines.size());
  shown.push_back(shorten(printable(typing_ ? "filter: " + search_ + "_" : keys), width));
  return shown;
}

}  // namespace gpuacct
