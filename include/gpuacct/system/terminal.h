#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace gpuacct {

/// The value of an environment variable; nothing if it is unset or empty.
std::optional<std::string> environment(const char* name);

bool is_terminal(int descriptor);
/// The columns of the terminal on `descriptor` (`COLUMNS` wins); 0 if it is not one.
std::size_t terminal_width(int descriptor);
/// True for a terminal, unless `NO_COLOR` is set or it is a dumb one.
bool wants_colour(int descriptor);
/// True if standard input is a pipe or a file, rather than a terminal or /dev/null.
bool stdin_has_data();

enum class PipeState : std::uint8_t {
  none,   ///< There is none, or it is empty and closed.
  empty,  ///< Something may yet be written to it.
  filled,
};

/// It neither waits nor reads.
PipeState pipe_on_stdin();

}  // namespace gpuacct
