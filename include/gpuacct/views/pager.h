#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace gpuacct {

/// What the keys of `top` do: scrolling, and the text to filter by.
class Pager {
 public:
  /// False for the key that quits. A key is a character, or a name such as `up` or `escape`.
  bool press(std::string_view key);

  [[nodiscard]] const std::string& search() const { return search_; }
  /// The lines that fill a terminal, of which the last tells of the keys.
  std::vector<std::string> window(const std::vector<std::string>& lines, std::size_t width, std::size_t height);

 private:
  void type(std::string_view key);

  std::string search_;
  bool typing_ = false;
  std::size_t first_ = 0;
  std::size_t last_first_ = 0;
  std::size_t page_ = 1;
};

}  // namespace gpuacct
