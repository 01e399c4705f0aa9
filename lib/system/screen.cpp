#include "gpuacct/system/screen.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <map>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/system/files.h"
#include "gpuacct/system/terminal.h"

namespace gpuacct {
namespace {

constexpr std::array caught{SIGINT, SIGTERM, SIGHUP,  SIGQUIT, SIGABRT, SIGSEGV, SIGBUS,  SIGFPE,
                            SIGILL, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGTSTP, SIGWINCH};

// Signal handlers can reach nothing else. The keyboard is not standard input, which may be a pipe with the data.
int keyboard = -1;
termios before_us{};

void set_terminal(const termios& mode, std::string_view sequence) {
  tcsetattr(keyboard, TCSANOW, &mode);
  [[maybe_unused]] const ssize_t written = write(STDOUT_FILENO, sequence.data(), sequence.size());
}

void enter() {
  termios raw = before_us;
  raw.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
  raw.c_cc[VMIN] = 1;
  raw.c_cc[VTIME] = 0;
  set_terminal(raw, "\x1b[?1049h\x1b[?25l\x1b[?7l");  // The other screen, no cursor, no wrapping.
}

void leave() { set_terminal(before_us, "\x1b[0m\x1b[?7h\x1b[?25h\x1b[?1049l"); }

void on_signal(int number) {
  if (number == SIGWINCH) return;  // It has interrupted the wait for a key, which is all that it is for.
  leave();
  if (number == SIGTSTP) {
    std::raise(SIGSTOP);
    enter();
    return;
  }
  std::signal(number, SIG_DFL);
  std::raise(number);
}

Key take_key(std::string_view& bytes) {
  using Kind = Key::Kind;
  static const std::map<std::string_view, Kind> kinds{
      {"A", Kind::up},         {"B", Kind::down},   {"5~", Kind::previous_page},
      {"6~", Kind::next_page}, {"H", Kind::home},   {"1~", Kind::home},
      {"F", Kind::end},        {"4~", Kind::end},   {"\x1b", Kind::escape},
      {"\n", Kind::enter},     {"\r", Kind::enter}, {"\x7f", Kind::backspace},
      {"\b", Kind::backspace}};
  const bool sequence = strip_prefix(bytes, "\x1b[") || strip_prefix(bytes, "\x1bO");
  const std::size_t length = sequence ? std::min(bytes.find_first_not_of("0123456789;"), bytes.size()) + 1 : 1;
  const std::string_view key = bytes.substr(0, length);
  bytes.remove_prefix(key.size());
  if (!sequence && static_cast<unsigned char>(key.front()) >= ' ' && key != "\x7f") return {Kind::byte, key.front()};
  return {kinds.contains(key) ? kinds.at(key) : Kind::other};
}

}  // namespace

Screen::Screen() {
  keyboard = open("/dev/tty", O_RDONLY | O_CLOEXEC);
  if (keyboard < 0 || tcgetattr(keyboard, &before_us) != 0) fail("cannot use the terminal; add --once");
  for (const int number : caught) std::signal(number, on_signal);
  enter();
}

Screen::~Screen() {
  leave();
  for (const int number : caught) std::signal(number, SIG_DFL);
  close(keyboard);
}

bool Screen::is_possible() {
  return is_terminal(STDOUT_FILENO) && environment("TERM").value_or("dumb") != "dumb" && tcgetpgrp(STDOUT_FILENO) > 0;
}

Screen::Size Screen::size() {
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return {80, 24};
  return {size.ws_col, size.ws_row};
}

void Screen::show(const std::vector<std::string>& lines) {
  std::string text;
  for (std::size_t row = 0; row < lines.size(); ++row) text += fmt::format("\x1b[{};1H\x1b[K{}", row + 1, lines[row]);
  write_all(STDOUT_FILENO, text, "the terminal");
}

std::optional<std::vector<Key>> Screen::keys(std::chrono::milliseconds wait) {
  std::vector<Key> keys;
  pollfd ready{keyboard, POLLIN, 0};
  if (poll(&ready, 1, static_cast<int>(wait.count())) <= 0) return keys;
  std::array<char, 1024> block{};
  const ssize_t count = read(keyboard, block.data(), block.size());
  if (count < 0 && errno == EINTR) return keys;
  if (count <= 0) return std::nullopt;
  for (std::string_view bytes(block.data(), static_cast<std::size_t>(count)); !bytes.empty();)
    keys.push_back(take_key(bytes));
  return keys;
}

bool locale_is_utf8() {
  for (const char* const name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    if (const auto value = environment(name)) return contains(replace_all(lower(*value), "-", ""), "utf8");
  }
  return false;
}

}  // namespace gpuacct
