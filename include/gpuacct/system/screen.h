#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace gpuacct {

/// The whole terminal, for as long as it lives. The terminal is put back as it was at the end, on every signal that
/// can be caught, and while the program is suspended. There is one at a time.
class Screen {
 public:
  struct Size {
    std::size_t width;
    std::size_t height;
  };

  Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  /// True if standard output is a terminal that can be drawn on, and there is a keyboard.
  static bool is_possible();

  [[nodiscard]] static Size size();
  static void show(const std::vector<std::string>& lines);
  /// Characters, or `up`, `down`, `next`, `previous`, `home`, `end`, `enter`, `escape` and `backspace`. A resize
  /// ends the wait early. Nothing if the terminal has gone.
  static std::optional<std::vector<std::string>> keys(std::chrono::milliseconds wait);
};

/// By LC_ALL, LC_CTYPE and LANG.
bool locale_is_utf8();

}  // namespace gpuacct
