#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "gpuacct/system/screen.h"

namespace gpuacct {

/// What the keys of `top` do: scrolling, and the text to filter by.
class Pager {
 public:
  /// False for the key that quits.
  bool press(Key key);

  [[nodiscard]] const std::string& search() const { return search_; }
  /// The lines that fill a terminal, of which the last tells of the keys.
  std::vector<std::string> window(const std::vector<std::string>& lines, std::size_t width, std::size_t height);

 private:
  void type(Key key);

  std::string search_;
  bool typing_ = false;
  std::size_t first_ = 0;
  std::size_t last_first_ = 0;
  std::size_t page_ = 1;
};

}  // namespace gpuacct
