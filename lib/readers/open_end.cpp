#include "gpuacct/readers/open_end.h"

#include <algorithm>
#include <string>

#include "gpuacct/base/text.h"

namespace gpuacct {

namespace {

/// Timestamps have a fixed width, so one that is as long as the one in the row above is whole.
bool is_whole_time(std::string_view value, std::string_view line) {
  constexpr std::size_t epoch_digits = 10;
  const auto is_time = [](std::string_view text) {
    return text.size() >= epoch_digits && text.find_first_not_of("0123456789-:T") == std::string_view::npos;
  };
  if (!is_time(value) || line.size() <= value.size()) return false;
  return is_time(line.substr(line.size() - value.size())) && !is_time(line.substr(line.size() - value.size() - 1));
}

/// True for an item of a YAML list that differs from the one above only in its last letter, as the zones of a region
/// do.
bool is_next_item(std::string_view value, std::string_view line) {
  return value.starts_with("- ") && line.size() == value.size() && line.starts_with(value.substr(0, value.size() - 1));
}

bool shows_its_end(std::string_view value, std::string_view text) {
  constexpr std::size_t searched = std::size_t{1} << 20U;
  const std::string_view above = text.substr(text.size() - std::min(text.size(), searched));
  std::string_view line_above = above.substr(0, above.rfind('\n'));
  strip_suffix(line_above, "\r");
  line_above.remove_prefix(line_above.rfind('\n') + 1);
  const bool is_closed = value.ends_with(')') || value.ends_with(']') || value.ends_with('}');
  if (is_closed || is_whole_time(value, line_above) || is_next_item(value, line_above)) return true;
  // The last item of a list, such as `node=1`, or else all of it, with the separator before it.
  const std::size_t comma = value.rfind(',');
  const std::string ending(comma == std::string_view::npos ? text.substr(text.size() - value.size() - 1)
                                                           : value.substr(comma));
  return contains(above, ending + "\n") || contains(above, ending + "\r");
}

}  // namespace

void report_open_end(const TextFile& file, std::string_view value, Intake& intake) {
  if (!file.ends_at(value) || value.size() >= file.text().size() || shows_its_end(value, file.text())) return;
  for (Intake::Entry& entry : intake.entries()) {
    for (const Topic topic : {Topic::nodes, Topic::holdings, Topic::quotas, Topic::history, Topic::readings}) {
      if (!entry.draft->topics.has(topic)) continue;
      entry.draft->topics.notes(topic).incomplete(
          {"no-final-line-end", intake.name()},
          "{}: it stops at {} without a line end, so it may be cut off; if it is whole, add one", intake.name(),
          quote(value));
    }
  }
}

}  // namespace gpuacct
