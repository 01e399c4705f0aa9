#include "gpuacct/system/terminal.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "gpuacct/base/text.h"

namespace gpuacct {

std::optional<std::string> environment(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

bool is_terminal(int descriptor) { return isatty(descriptor) == 1; }

std::size_t terminal_width(int descriptor) {
  if (!is_terminal(descriptor)) return 0;
  if (const auto columns = to_integer(environment("COLUMNS").value_or("")).value_or(0); columns > 0) {
    return static_cast<std::size_t>(columns);
  }
  winsize size{};
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

bool wants_colour(int descriptor) {
  return is_terminal(descriptor) && !environment("NO_COLOR") && environment("TERM") != "dumb";
}

bool stdin_has_data() {
  struct stat status{};
  return fstat(STDIN_FILENO, &status) == 0 &&
         (S_ISFIFO(status.st_mode) || S_ISREG(status.st_mode) || S_ISSOCK(status.st_mode));
}

PipeState pipe_on_stdin() {
  struct stat status{};
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN, .revents = 0};
  if (fstat(STDIN_FILENO, &status) != 0 || !S_ISFIFO(status.st_mode) || poll(&input, 1, 0) < 0) return PipeState::none;
  if ((input.revents & POLLIN) != 0) return PipeState::filled;
  return input.revents == 0 ? PipeState::empty : PipeState::none;
}

}  // namespace gpuacct
