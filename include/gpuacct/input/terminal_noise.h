#pragma once

#include <string>
#include <string_view>

#include "gpuacct/input/text_file.h"

/// Terminal noise is what a terminal or a log adds to a command's output: prompts, warnings and blank lines. An error
/// message in its place is refused: the command failed, so whatever data it gave may be partial. `text` is a part of
/// `file`.
namespace gpuacct {

/// True if it begins like one of the commands whose output gpuacct reads.
bool is_command(std::string_view text);

/// The line of backticks around a block that was copied from a chat or a ticket.
bool is_fence(std::string_view line);

/// `$ oc ...`, `[me@login1 ~]$ sacct ...`, `bash-5.1$`, `PS C:\> oc ...`.
bool is_prompt(std::string_view line);

/// Takes one line of noise off `text`, or a command of several lines. False if it begins with data.
bool take_noise(const TextFile& file, std::string_view& text);

/// Without what stands above and below the data.
std::string_view without_noise(const TextFile& file, std::string_view text);

/// Moves lines from `text` to `yaml` until that has `least` bytes. A prompt begins a new document, and other noise is
/// blank.
void take_yaml(const TextFile& file, std::string_view& text, std::size_t least, std::string& yaml);

}  // namespace gpuacct
