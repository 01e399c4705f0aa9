#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gpuacct {

struct Key {
  enum class Kind : std::uint8_t {
    byte,
    up,
    down,
    next_page,
    previous_page,
    home,
    end,
    enter,
    escape,
    backspace,
    other
  };

  Kind kind = Kind::other;
  char byte = '\0';  ///< For Kind::byte: a printable character, or a part of one.
};

/// Takes over the terminal while it exists. The terminal is put back as it was at the end, on every signal that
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
  /// A resize ends the wait early. Nothing if the terminal has gone.
  static std::optional<std::vector<Key>> keys(std::chrono::milliseconds wait);
};

/// By LC_ALL, LC_CTYPE and LANG.
bool locale_is_utf8();

}  // namespace gpuacct
