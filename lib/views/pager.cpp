#include "gpuacct/views/pager.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpuacct/base/unicode.h"

namespace gpuacct {

void Pager::type(std::string_view key) {
  first_ = 0;
  typing_ = key != "enter" && key != "escape";
  if (key.size() == 1) search_ += key;
  if (key != "backspace" || search_.empty()) return;
  search_.pop_back();
  while (!is_utf8(search_)) search_.pop_back();
}

bool Pager::press(std::string_view key) {
  if (key == "escape") search_.clear();
  if (typing_) {
    type(key);
    return true;
  }
  typing_ = key == "/";
  if (key == "down" || key == "j") ++first_;
  if (key == "up" || key == "k") first_ -= std::min<std::size_t>(first_, 1);
  if (key == "next" || key == " ") first_ += page_;
  if (key == "previous" || key == "b") first_ -= std::min(first_, page_);
  if (key == "home" || key == "g") first_ = 0;
  if (key == "end" || key == "G") first_ = last_first_;
  return key != "q";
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
