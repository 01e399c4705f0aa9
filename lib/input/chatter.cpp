#include "gpuacct/input/chatter.h"

#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

bool starts_with_any(std::string_view line, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return line.starts_with(start); });
}

/// `W1225 04:08:39.123456 ...`, as Kubernetes clients log.
bool is_log_line(std::string_view line, char level) {
  return line.size() > 9 && line[0] == level && all_digits(line.substr(1, 4)) && line[5] == ' ' && line[8] == ':';
}

/// `sacct: error: ...`.
bool is_program_message(std::string_view line, std::string_view level) {
  return std::ranges::all_of(before(line, ":"), is_letter) && after(line, ": ").starts_with(level);
}

bool is_error(std::string_view line) {
  return starts_with_any(line, {"Error from server", "error: ", "Error: ", "ERROR: ", "Unable to connect",
                                "slurm_load_", "The connection to the server", "HTTP/1.1 4", "HTTP/1.1 5", "HTTP/2 4",
                                "HTTP/2 5", "bash: ", "-bash: ", "sh: ", "ssh: ", "curl: "}) ||
         is_program_message(line, "error: ") || is_program_message(line, "fatal: ");
}

/// `$ oc ...`, `[me@login1 ~]$ sacct ...`, `me@host:~$`, `PS C:\> oc ...`.
bool is_prompt(std::string_view line) {
  if (line == "$" || starts_with_any(line, {"$ ", "% ", "> ", "\u276f "})) return true;
  if (line.starts_with("PS ")) return contains(line, ">");
  const std::size_t sign = line.find_first_of("$#%");
  if (sign == std::string::npos || (sign + 1 < line.size() && line[sign + 1] != ' ')) return false;
  const std::string_view who = line.substr(0, sign);
  return contains(who, "@") && who.find_first_of("|\"=,;") == std::string::npos && !contains(who, ": ") &&
         words(who).size() <= 3;
}

bool is_chatter(const TextFile& file, std::string_view whole_line) {
  const std::string_view line = whole_line.substr(0, 400);
  if (is_error(line)) {
    throw Error(
        fmt::format("this is an error message, not data: {}; mend that and run the command again", quote(trim(line))),
        file.line_of(line));
  }
  return (trim(whole_line).empty() && whole_line.size() < 4000) || is_prompt(line) || is_log_line(line, 'W') ||
         is_log_line(line, 'I') || is_log_line(line, 'E') ||
         starts_with_any(line, {"Warning: ", "WARNING: ", "warning: "}) || is_program_message(line, "warning: ");
}

}  // namespace

std::string_view without_chatter(const TextFile& file, std::string_view text) {
  // Data can be one line of gigabytes, whose end is not worth looking for.
  constexpr std::size_t longest = 4096;
  while (!text.empty()) {
    std::string_view start = text.substr(0, longest);
    if (!is_chatter(file, take_line(start))) break;
    take_line(text);
  }
  while (!text.empty()) {
    const std::string_view end = text.substr(text.size() - std::min(text.size(), longest));
    std::string_view last = end.substr(end.substr(0, end.size() - 1).rfind('\n') + 1);
    const std::size_t length = last.size();
    if (length == longest || !is_chatter(file, take_line(last))) break;
    text.remove_suffix(length);
  }
  return text;
}

}  // namespace gpuacct
