#pragma once

#include <string>
#include <string_view>

#include "record.h"

/// Reads the values that several tables have, and catches common mistakes in them.
namespace gpuacct {

/// Refuses a spreadsheet's row of totals.
void refuse_totals(const Record& record, std::string_view key);
/// Refuses a word that people write for "no limit", such as `any`, since as a name it would match nothing.
void refuse_placeholder(const Record& record, std::string_view key, std::string_view text);
/// `1,803` without quotes is two cells, and the second lands in the next column.
void refuse_spilt_decimals(const Record& record, std::string_view key);

/// `written` is the sign or code that stood in `text`, if any.
void check_currency(std::string_view text, std::string_view written, const std::string& currency);
/// `25%`, `0.25` or `25`, as a part of 1.
Fraction read_part(std::string_view text, const Spelling& spelling);

}  // namespace gpuacct
