#include "list_cutter.h"

#include <algorithm>
#include <utility>

#include "gpuacct/base/parallel.h"
#include "gpuacct/base/text.h"
#include "gpuacct/input/marks.h"
#include "gpuacct/input/terminal_noise.h"
#include "json_extent.h"

namespace gpuacct {
namespace {

/// Empty, and nothing but space is taken, unless a whole value follows.
std::string_view take_whole_value(std::string_view& text) {
  skip_json_space(text);
  const std::size_t length = json_extent(text);
  const std::string_view value = text.substr(0, length == std::string_view::npos ? 0 : length);
  text.remove_prefix(value.size());
  return value;
}

/// Takes a document up to the bracket of the list under `key`. False if the text does not go so.
bool take_opening(std::string_view& text, std::string_view key) {
  if (!take_json_mark(text, '{')) return false;
  const std::string quoted = fmt::format("\"{}\"", key);
  while (take_whole_value(text) != quoted) {
    if (!take_json_mark(text, ':') || take_whole_value(text).empty() || !take_json_mark(text, ',')) return false;
  }
  return take_json_mark(text, ':') && take_json_mark(text, '[');
}

/// Visits a document that ends after these items of its list.
void with_items(const std::string& opening, const TextFile& file, const Document::List& list,
                const std::function<void(const Document&)>& visit) {
  const std::vector<Document::List> lists{list};
  with_json(TextFile::from_bytes(opening + "]}").text(), [&](Value head) { visit(Document(file, head, lists)); });
}

}  // namespace

ListCutter::ListCutter(const ListReader& reader)
    : reader_(reader), workers_(thread_count(reader.threads) > 1 ? thread_count(reader.threads) : 0) {}

void ListCutter::offer(Buffer& arrived) {
  if (place_ == Place::elsewhere || arrived.text().size() <= std::max(wanted_, reader_.part_size)) return;
  advance(arrived, false);
  wanted_ = 2 * arrived.text().size();  // An item may be much longer than a part.
}

bool ListCutter::finish(Buffer& arrived) {
  if (!has_cut_) return false;
  advance(arrived, true);
  try {
    const TextFile rest = arrived.view().decoded().without_marks();
    std::string_view text = rest.text();
    skip_json_space(text);
    text = without_noise(rest, text);
    if (text.empty()) return true;
    if (!looks_like_json(text)) throw Error("not valid JSON", rest.line_of(text));
    each_document(rest, text, reader_.long_lists, reader_.read_whole);
  } catch (const Error& error) {
    throw after_lines(lines_, error);
  }
  return true;
}

void ListCutter::advance(Buffer& arrived, bool is_end) {
  std::string_view rest = arrived.text();
  const auto keep_only = [&](const std::string& text) {
    arrived.clear();
    arrived.append(text);
    rest = arrived.text();
  };
  for (bool goes_on = true; goes_on;) {
    if (place_ == Place::before_document) {
      goes_on = rest.size() > reader_.part_size && open_list(rest);
    } else if (place_ == Place::elsewhere) {
      goes_on = false;
    } else {
      if (has_terminal_codes(rest)) keep_only(strip_marks(rest));
      goes_on = place_ == Place::after_list ? close_document(rest, is_end) : cut_items(arrived, rest, is_end);
    }
  }
  if (rest.size() != arrived.text().size()) keep_only(std::string(rest));
}

bool ListCutter::open_list(std::string_view& rest) {
  place_ = Place::elsewhere;
  std::string_view after_opening = rest;
  if (!take_opening(after_opening, reader_.key)) return false;
  opening_.assign(rest.data(), after_opening.data());
  std::string_view ahead = after_opening;
  const std::string_view first = take_whole_value(ahead);
  bool is_accepted = false;
  try {
    with_items(opening_, TextFile::as_it_is(nullptr, rest), {std::string(reader_.key), {first}},
               [&](const Document& start) { is_accepted = !first.empty() && reader_.accepts(start); });
  } catch (const Error&) {
    return false;  // It is found again, and reported, when the text is read whole.
  }
  if (!is_accepted) return false;
  opening_line_ = lines_ + count_lines(opening_.substr(0, opening_.find('{')));
  lines_ += count_lines(opening_);
  items_ = 0;
  has_cut_ = true;
  place_ = Place::before_item;
  rest = after_opening;
  return true;
}

bool ListCutter::cut_items(Buffer& arrived, std::string_view& rest, bool is_end) {
  std::vector<std::string_view> items;
  std::string_view ahead = rest;
  bool is_malformed = false;
  while (place_ != Place::after_list) {
    if (place_ == Place::before_item) {
      skip_json_space(ahead);
      is_malformed = !ahead.starts_with('{');
      const std::string_view item = is_malformed ? std::string_view() : take_whole_value(ahead);
      if (item.empty()) break;
      items.push_back(item);
      place_ = Place::after_item;
    } else if (take_json_mark(ahead, ',')) {
      place_ = Place::before_item;
    } else if (is_malformed = !take_json_mark(ahead, ']'); is_malformed) {
      break;
    } else {
      place_ = Place::after_list;
    }
  }
  // What has arrived may end between two items, or inside a terminal's code.
  is_malformed = is_malformed && !ahead.empty() && (is_end || ahead.size() > longest_terminal_code);
  hand_over(arrived, rest, {rest.data(), ahead.data()}, std::move(items));
  if (place_ == Place::after_list) return true;
  if (!is_malformed && !is_end) return false;
  wait_for_parts(0);
  if (is_malformed) throw Error("not valid JSON: expected the next object of the list", lines_ + 1);
  throw json_cut_off(lines_ + count_lines(trim(rest)) + 1);
}

bool ListCutter::close_document(std::string_view& rest, bool is_end) {
  wait_for_parts(0);
  constexpr std::size_t longest_ending = std::size_t{64} << 10U;
  Buffer ahead;
  ahead.append("{");
  ahead.append(rest.substr(0, is_end ? rest.size() : longest_ending));
  const std::size_t length = json_extent(ahead.text());
  if (length == std::string_view::npos) {
    if (is_end) throw json_cut_off(lines_ + count_lines(rest.substr(0, rest.find_last_not_of(" \t\r\n") + 1)) + 1);
    return false;
  }
  const std::string_view ending = ahead.text().substr(1, length - 1);
  const TextFile whole = TextFile::from_bytes((opening_ + "]").append(ending));
  const std::vector<Document::List> lists{{std::string(reader_.key), {}, items_}};
  try {
    with_json(whole.text(), [&](Value head) {
      if (std::ranges::count(head.members(), reader_.key, &std::pair<std::string_view, Value>::first) > 1)
        fail("the key '{}' stands twice in one object", reader_.key);
      reader_.read_whole(Document(whole, head, lists));
    });
  } catch (const Error& error) {
    throw after_lines(error.line() == 0 ? opening_line_ : lines_ - count_lines(opening_), error);
  }
  lines_ += count_lines(ending);
  rest.remove_prefix(ending.size());
  place_ = Place::before_document;
  return true;
}

/// The thread gets the buffer itself, and the few bytes after `taken` go to another.
void ListCutter::hand_over(Buffer& arrived, std::string_view& rest, std::string_view taken,
                           std::vector<std::string_view> items) {
  wait_for_parts(2 * std::size_t{thread_count(reader_.threads)});
  Buffer next;
  if (!spare_.empty()) {
    next = std::move(spare_.back());
    spare_.pop_back();
  }
  next.clear();
  next.append(rest.substr(taken.size()));
  items_ += items.size();
  auto read = [this, taken, text = std::exchange(arrived, std::move(next)), opening = opening_,
               list = Document::List{std::string(reader_.key), std::move(items)}]() mutable {
    Part part{std::move(text), count_lines(taken)};
    try {
      with_items(opening, TextFile::as_it_is(nullptr, taken), list,
                 [&](const Document& document) { part.keep = reader_.read_part(document); });
    } catch (const Error& error) {
      part.error = error;
    }
    return part;
  };
  parts_.push_back(workers_.add(std::packaged_task<Part()>(std::move(read))));
  rest = arrived.text();
}

void ListCutter::wait_for_parts(std::size_t most) {
  for (; parts_.size() > most; parts_.pop_front()) {
    Part part = parts_.front().get();
    if (part.error) throw after_lines(lines_, *part.error);
    part.keep();
    lines_ += part.lines;
    spare_.push_back(std::move(part.text));
  }
}

}  // namespace gpuacct
