#include "columns.h"

#include <algorithm>
#include <bit>

#include "gpuacct/base/error.h"
#include "gpuacct/base/scan.h"
#include "gpuacct/base/text.h"

namespace gpuacct::slurm {
namespace {

bool is_free_text(std::string_view heading) {
  const auto headings = {"JOBNAME",       "NAME",     "REASON",     "COMMENT",   "ADMINCOMMENT",
                         "SYSTEMCOMMENT", "WORKDIR",  "SUBMITLINE", "COMMAND",   "NODELIST(REASON)",
                         "CONSTRAINTS",   "FEATURES", "EXTRA",      "PROPERNAME"};
  return std::ranges::count(headings, heading_key(heading)) > 0;
}

std::size_t offset(std::string_view part, std::string_view line) {
  return static_cast<std::size_t>(part.data() - line.data());
}

std::string_view slice(std::string_view line, std::size_t start, std::size_t end) {
  return trim(line.substr(std::min(start, line.size()), end - start));
}

}  // namespace

std::string heading_key(std::string_view heading) {
  std::string key = upper(heading.substr(0, 4096));
  std::erase_if(key, [](char c) { return c == ' ' || c == '_'; });
  return key;
}

Columns::Columns(std::string_view header, std::string_view next) : header_width_(header.size()) {
  const std::size_t mark = header.find_first_of("|\t;,");
  Cells names;
  if (mark != std::string::npos) {
    separator_ = header[mark];
    trailing_separator_ = trim(header).ends_with(separator_);
    names = gpuacct::split(trim(header).substr(0, trim(header).size() - (trailing_separator_ ? 1 : 0)), separator_);
  } else if (next.starts_with("--") && next.find_first_not_of("- ") == std::string::npos) {
    layout_ = Layout::dashes;
    for (const std::string_view dashes : words(next)) {
      extents_.push_back({offset(dashes, next), offset(dashes, next) + dashes.size()});
      names.push_back(slice(header, extents_.back().start, extents_.back().end));
    }
  } else {
    names = words(header);
    if (contains(header, "  ") || header.starts_with(' ')) layout_ = Layout::padded;
    trailing_separator_ = layout_ == Layout::separated && header.ends_with(' ');
    for (const std::string_view name : names)
      extents_.push_back({offset(name, header), offset(name, header) + name.size()});
  }
  if (layout_ == Layout::separated) {
    extents_.clear();
    for (std::string_view name : names) {
      // Slurm pads a heading on one side only.
      if (name.starts_with(' ') && name.ends_with(' ')) name = trim(name);
      extents_.push_back({offset(name, header), offset(name, header) + name.size()});
    }
  }
  for (const std::string_view name : names) headings_.push_back(upper(trim(name)));
  // If free-text columns are not adjacent, nothing shows which of them an extra cell belongs to.
  const auto first = std::ranges::find_if(headings_, is_free_text);
  if (first != headings_.end() &&
      std::none_of(std::find_if_not(first, headings_.end(), is_free_text), headings_.end(), is_free_text)) {
    free_text_ = first - headings_.begin();
  }
}

bool Columns::has_free_text() const { return std::ranges::any_of(headings_, is_free_text); }

Columns::Index Columns::find(std::initializer_list<std::string_view> headings) const {
  for (const std::string_view heading : headings) {
    if (const auto found = std::ranges::find(headings_, heading_key(heading), heading_key); found != headings_.end())
      return found - headings_.begin();
  }
  return std::nullopt;
}

void Columns::split_separated(std::string_view line, Cells& cells) const {
  if (trailing_separator_ && line.ends_with(separator_)) line.remove_suffix(1);
  const char* start = line.data();
  std::size_t count = 0;
  std::size_t room = cells.size();
  std::string_view* into = cells.data();
  const char separator = separator_;
  bool padded = false;
  for (std::size_t block = 0; block < line.size(); block += scan_block) {
    const char* const bytes = line.data() + block;
    const std::uint64_t in_line = ~std::uint64_t{0} >> (scan_block - std::min(scan_block, line.size() - block));
    padded = padded || (positions_of(bytes, ' ') & in_line) != 0;
    // The previous row's cells are overwritten in place, since nearly every row has the same number.
    for (auto marks = positions_of(bytes, separator) & in_line; marks != 0; marks &= marks - 1) {
      const char* const end = bytes + std::countr_zero(marks);
      if (count == room) {
        cells.resize(++room);
        into = cells.data();
      }
      into[count++] = {start, end};
      start = end + 1;
    }
  }
  cells.resize(count + 1);
  cells.back() = {start, line.data() + line.size()};
  if (!padded) return;
  for (std::string_view& text : cells) {
    if (!text.empty() && (text.front() == ' ' || text.back() == ' ')) text = trim(text);
  }
}

bool Columns::has_full_free_text(std::string_view line) const {
  bool found = false;
  for (std::size_t column = 1; column < size(); ++column) {
    const std::size_t start = extents_[column].start;
    if (start >= line.size() || line[start] == ' ') return false;
    const bool touches = line[start - 1] != ' ';
    if (touches && !is_free_text(headings_[column - 1])) return false;
    found = found || touches;
  }
  return found;
}

void Columns::split_padded(std::string_view line, Cells& cells) const {
  cells = words(line);
  const bool aligned = std::ranges::all_of(extents_, [&](Extent extent) {
    return extent.start >= line.size() || extent.start == 0 || line[extent.start - 1] == ' ';
  });
  if ((cells.size() == size() || (cells.size() > size() && !aligned)) && !has_full_free_text(line)) return;
  // Some cells are empty, hold spaces, or touch.
  cells.clear();
  for (std::size_t column = 0; column < size(); ++column) {
    cells.push_back(
        slice(line, extents_[column].start, column + 1 < size() ? extents_[column + 1].start : std::string::npos));
  }
}

void Columns::split(std::string_view line, Cells& cells) const {
  if (layout_ == Layout::dashes) {
    cells.clear();
    for (const Extent extent : extents_) {
      if (extent.end < line.size() && line[extent.end] != ' ')
        fail("this row does not line up with the dashes; use sacct -P");
      cells.push_back(slice(line, extent.start, extent.end));
    }
    return;
  }
  layout_ == Layout::separated ? split_separated(line, cells) : split_padded(line, cells);
  if (cells.size() == size()) return;
  if (cells.size() < size()) {
    fail(
        "this row has {} of the {} fields, so the output is cut off or a job's name holds a line break; save it again, "
        "whole",
        cells.size(), size());
  }
  if (separator_ == ',')
    fail("this row has {} fields for {} headings, and a field may hold commas; separate them with |", cells.size(),
         size());
  if (!free_text_)
    fail("this row has {} fields for {} headings; ask for at most one column of free text, last", cells.size(), size());
  const auto first = cells.begin() + static_cast<std::ptrdiff_t>(*free_text_);
  const auto last = first + static_cast<std::ptrdiff_t>(cells.size() - size());
  *first = {first->data(), last->data() + last->size()};
  cells.erase(first + 1, last + 1);
}

std::optional<std::pair<std::size_t, std::size_t>> Columns::stretch_of(std::initializer_list<Index> columns) const {
  std::vector<std::size_t> found;
  for (const Index column : columns) {
    if (column) found.push_back(*column);
  }
  if (found.empty() || layout_ != Layout::separated) return std::nullopt;
  const auto [first, last] = std::ranges::minmax(found);
  return last - first + 1 == found.size() ? std::optional(std::pair(first, last)) : std::nullopt;
}

bool Columns::is_short(std::string_view line) const {
  if (layout_ == Layout::separated)
    return trailing_separator_ && separator_ != ' ' && !trim(line).ends_with(separator_);
  if (layout_ == Layout::dashes) return line.size() < extents_.back().end;
  // Where the header keeps the padding of its last column, so do the rows.
  return header_width_ > extents_.back().end + 1 && line.size() < header_width_;
}

std::optional<std::string_view> Columns::open_cell(std::string_view line) const {
  if (layout_ == Layout::dashes || trailing_separator_ || is_free_text(headings_.back())) return std::nullopt;
  if (layout_ == Layout::padded && line.ends_with(' ')) return std::nullopt;
  return line.substr(line.rfind(separator_) + 1);
}

bool Columns::may_be_cut(std::string_view line, const Cells& cells, std::size_t column) const {
  const std::size_t length = cells[column].size();
  const auto [start, end] = extents_[column];
  if (layout_ == Layout::dashes) return length == end - start && cells[column].ends_with('+');
  if (layout_ == Layout::separated) {
    if (end - start <= headings_[column].size() || length != end - start) return false;
    // Slurm does not pad a cell that it cut, so spaces around it were added by something else.
    const std::size_t from = offset(cells[column], line);
    return separator_ == ' ' || (!line.substr(0, from).ends_with(' ') && !line.substr(from + length).starts_with(' '));
  }
  const bool is_last = column + 1 == size();
  const std::size_t room = (is_last ? header_width_ : extents_[column + 1].start) - start;
  const std::size_t room_before = end - (column == 0 ? 0 : extents_[column - 1].end + 1);
  const std::size_t at = offset(cells[column], line);
  if (at < start && at + length == end) return length >= room_before;  // It is aligned to the right.
  // With -o a space follows the width; with -O nothing does.
  return room > end - start + (is_last ? 0 : 1) && length + (is_last ? 0 : 1) >= room;
}

}  // namespace gpuacct::slurm
