#pragma once

#include <cstddef>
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

}  // namespace gpuacct
