#include "gpuacct/input/terminal_noise.h"

#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/base/log_line.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

/// Data can be one line of gigabytes, whose end is not worth looking for.
constexpr std::size_t longest_line = 4096;

bool starts_with_any(std::string_view line, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return line.starts_with(start); });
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

/// `[me@login1 ~]`, `(base) me@host:~`, `bash-5.1`.
bool names_a_shell(std::string_view who) {
  if (who.empty() || !(is_letter(who.front()) || is_digit(who.front()) || contains("[(", who.substr(0, 1))))
    return false;
  if (who.find_first_of("|\"=,;{}") != std::string::npos || contains(who, ": ") || contains(who, "[]")) return false;
  return (contains(who, "@") && words(who).size() <= 3) ||
         (starts_with_any(who, {"bash-", "sh-"}) && !contains(who, " "));
}

/// True for most rows of data, and for no noise. It is quick.
bool begins_with_a_cell(std::string_view line) {
  const std::string_view::const_iterator end =
      std::ranges::find_if(line, [](char c) { return c == ' ' || c == '|' || c == ',' || c == '=' || c == '{'; });
  return end != line.end() && *end != ' ';
}

/// A row whose first cell is a job's name can begin like anything. The bars of a pipeline or of a format do not count.
bool has_cells(std::string_view line) {
  std::size_t bars = 0;
  for (std::size_t at = 1; at + 1 < line.size(); ++at) {
    if (line[at] == '|' && line[at - 1] != ':' && line[at + 1] != ' ' && line[at + 1] != '%') ++bars;
  }
  return bars >= 4;
}

bool is_noise(const TextFile& file, std::string_view whole_line) {
  const std::string_view line = whole_line.substr(0, 400);
  if (begins_with_a_cell(line) || has_cells(whole_line)) return false;
  if (is_error(line)) {
    throw Error(
        fmt::format("this is an error message, not data: {}; mend that and run the command again", quote(trim(line))),
        file.line_of(line));
  }
  return (trim(whole_line).empty() && whole_line.size() < 4000) || is_prompt(line) || is_fence(line) ||
         is_log_line(line) || starts_with_any(line, {"Warning: ", "WARNING: ", "warning: "}) ||
         is_program_message(line, "warning: ");
}

}  // namespace

bool is_command(std::string_view text) {
  return starts_with_any(
      text, {"oc ", "kubectl ", "sacct", "sinfo", "sreport ", "squeue", "scontrol ", "SLURM_TIME_FORMAT=", "gcloud ",
             "openstack ", "nvidia-smi", "curl ", "cat ", "ssh ", "sudo "});
}

bool is_fence(std::string_view line) {
  line = trim(line);
  return strip_prefix(line, "```") && std::ranges::all_of(line, is_letter);
}

bool is_prompt(std::string_view line) {
  if (line == "$" || line == "%" || trim(line) == "#" ||
      starts_with_any(line, {"$ ", "% ", "> ", "\u276f ", "\u279c "}))
    return true;
  // After a bare `#` only the command tells a prompt from a comment.
  if (line.starts_with("# ")) return is_command(line.substr(2));
  const bool has_drive = line.size() > 2 && is_letter(line.front()) && line.substr(1, 2) == ":\\";
  if (line.starts_with("PS ") || has_drive) return contains(line, ">");
  const std::size_t sign = line.find_first_of("$#%>");
  if (sign == std::string::npos || (sign + 1 < line.size() && line[sign + 1] != ' ')) return false;
  return names_a_shell(line.substr(0, sign));
}

bool take_noise(const TextFile& file, std::string_view& text) {
  std::string_view start = text.substr(0, longest_line);
  if (text.empty() || !is_noise(file, take_line(start))) return false;
  std::string_view line = take_line(text);
  if (!is_prompt(line)) return true;
  while (line.ends_with('\\')) line = take_line(text);
  return true;
}

std::string_view without_noise(const TextFile& file, std::string_view text) {
  while (take_noise(file, text)) {
  }
  while (!text.empty()) {
    const std::string_view end = text.substr(text.size() - std::min(text.size(), longest_line));
    std::string_view last = end.substr(end.substr(0, end.size() - 1).rfind('\n') + 1);
    const std::size_t length = last.size();
    if (length == longest_line || !is_noise(file, take_line(last))) break;
    text.remove_suffix(length);
  }
  return text;
}

void take_yaml(const TextFile& file, std::string_view& text, std::size_t least, std::string& yaml) {
  while (!text.empty() && yaml.size() < least) {
    const std::string_view start = text;
    const bool is_data = is_space(text.front()) || text.front() == '#' || !take_noise(file, text);
    if (is_data) take_line(text);
    const std::string_view taken = start.substr(0, start.size() - text.size());
    if (is_data && !trim(taken).empty()) {  // libyaml refuses a line that has only a tab.
      yaml += taken;
      continue;
    }
    if (is_prompt(trim(taken))) yaml += "---";
    yaml.append(static_cast<std::size_t>(std::ranges::count(taken, '\n')), '\n');
  }
}

}  // namespace gpuacct
