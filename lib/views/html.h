#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "gpuacct/views/page.h"

/// Pieces of the page. Each returns HTML, and takes plain text unless it says otherwise.
namespace gpuacct::html {

/// Safe between tags and in a quoted attribute.
std::string escape(std::string_view text);
/// A part of a bar, which grows by `size`. Nothing for a size of zero.
std::string segment(std::string_view kind, const Fraction& size);
/// A list that is closed at first, and is not there if there are no notes.
std::string folded_notes(std::string_view id, const Notes& notes);

/// Two decimals, or `unknown`.
std::string amount(const std::optional<Fraction>& money, std::string_view unknown);

std::string charts(const MonthSoFar& history, const TimeZone& zone, std::string_view currency);

}  // namespace gpuacct::html
