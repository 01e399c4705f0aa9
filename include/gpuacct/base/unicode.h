#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace gpuacct {

bool is_utf8(std::string_view text);
/// True if it begins with the byte-order mark of UTF-16, as what PowerShell and Excel save does.
bool is_utf16(std::string_view bytes);
std::string utf16_to_utf8(std::string_view bytes);
/// The encoding in which spreadsheets on Windows save CSV.
std::string windows1252_to_utf8(std::string_view bytes);

/// Spells out whatever could steer a terminal (`\x1b`, `\n`, `\u202e`) and any byte that is not UTF-8.
std::string printable(std::string_view text);
/// The terminal cells that printable text takes.
std::size_t display_width(std::string_view text);
/// Printable text cut to `width` cells, ending in `...` if anything was lost.
std::string shorten(std::string_view text, std::size_t width);

}  // namespace gpuacct
