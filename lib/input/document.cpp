#include "gpuacct/input/document.h"

#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/input/marks.h"
#include "gpuacct/input/terminal_noise.h"
#include "json_extent.h"
#include "json_syntax.h"
#include "yaml_as_json.h"

namespace gpuacct {
namespace {

/// Runs `work` on `part` of the file, and turns an Error's line within the part into one within the file.
template <typename Work>
void at_part(const TextFile& file, std::string_view part, const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    throw after_lines(file.line_of(part) - 1, error);
  }
}

template <typename Read>
void each_part(const TextFile& file, std::span<const std::string_view> parts, const Read& read) {
  const char* released = parts.empty() ? nullptr : parts.front().data();
  for (const std::string_view part : parts) {
    at_part(file, part, [&] { read(part); });
    file.release_behind(released, part.data());
  }
  if (!parts.empty()) file.release({released, parts.back().data() + parts.back().size()});
}

/// Walks the outer levels of JSON text, and lifts the long lists out of each document.
class Splitter {
 public:
  Splitter(const TextFile& file, std::string_view text, std::span<const std::string_view> long_lists)
      : file_(file), rest_(text), long_lists_(long_lists), released_(text.data()) {}

  void run(const std::function<void(const Document&)>& visit) {
    each_outermost([&] { document(visit); });
  }

  /// The text of each document, unparsed.
  std::vector<std::string_view> values() {
    std::vector<std::string_view> all;
    each_outermost([&] { all.push_back(take_value()); });
    return all;
  }

 private:
  template <typename Take>
  void each_outermost(const Take& take_one) {
    while (skip_space(), !rest_.empty()) {
      if (rest_.front() != '{' && take_noise(file_, rest_)) continue;
      outermost_ = rest_;
      if (rest_.front() == '[') {
        sequence(']', take_one);
      } else {
        take_one();
      }
    }
  }

  [[noreturn]] void malformed() const {
    if (!rest_.empty()) {
      at_part(file_, outermost_, [&] { throw find_json_error(outermost_).value_or(Error("not valid JSON")); });
    }
    throw json_cut_off(file_.line_of(trim(outermost_).substr(trim(outermost_).size())));
  }

  void skip_space() {
    do {
      skip_json_space(rest_);
    } while (!rest_.empty() && rest_.front() == byte_order_mark.front() && strip_prefix(rest_, byte_order_mark));
  }

  bool take(char mark) {
    skip_space();
    return strip_prefix(rest_, {&mark, 1});
  }

  std::string_view take_value() {
    skip_space();
    const std::size_t length = json_extent(rest_);
    const std::string_view value = rest_.substr(0, length);
    rest_.remove_prefix(value.size());
    if (length == 0 || length == std::string_view::npos) malformed();
    file_.release_behind(released_, rest_.data());
    return value;
  }

  template <typename Element>
  void sequence(char close, const Element& element) {
    rest_.remove_prefix(1);
    if (take(close)) return;
    do {
      skip_space();
      element();
    } while (take(','));
    if (!take(close)) malformed();
  }

  void member(const std::string& parent) {
    const std::string_view key = take_value();
    if (key.size() < 2 || key.front() != '"' || !take(':')) malformed();
    const std::string path = parent + std::string(key.substr(1, key.size() - 2));
    skip_space();
    if (rest_.starts_with('[') && std::ranges::find(long_lists_, path) != long_lists_.end()) {
      lift(path);
    } else if (rest_.starts_with('{') &&
               std::ranges::any_of(long_lists_, [&](std::string_view list) { return list.starts_with(path + "."); })) {
      sequence('}', [&] { member(path + "."); });
    } else {
      take_value();
    }
  }

  void lift(const std::string& path) {
    if (std::ranges::count(lists_, path, &Document::List::path) > 0) {
      throw Error(fmt::format("the key '{}' stands twice in one object", path), file_.line_of(rest_));
    }
    head_.append(copied_, rest_.data()).append("[]");
    Document::List list{path, {}};
    sequence(']', [&] { list.items.push_back(take_value()); });
    lists_.push_back(std::move(list));
    copied_ = rest_.data();
  }

  void document(const std::function<void(const Document&)>& visit) {
    const std::string_view start = rest_;
    head_.clear();
    lists_.clear();
    copied_ = rest_.data();
    if (rest_.starts_with('{')) {
      sequence('}', [&] { member(""); });
    } else {
      take_value();
    }
    const std::size_t length = head_.append(copied_, rest_.data()).size();
    head_.append(TextFile::padding, '\0');
    bool parsed = false;
    try {
      with_json({head_.data(), length}, [&](Value head) {
        parsed = true;
        visit(Document(file_, head, lists_));
      });
    } catch (const Error& error) {
      if (parsed || error.line() == 0) throw error.at_line(file_.line_of(start));
      // The head's own lines are not the file's.
      at_part(file_, start, [&] { throw find_json_error({start.data(), rest_.data()}).value_or(error); });
    }
  }

  const TextFile& file_;
  std::string_view rest_;
  std::span<const std::string_view> long_lists_;
  const char* released_;
  std::string_view outermost_;
  std::string head_;
  const char* copied_ = nullptr;
  std::vector<Document::List> lists_;
};

/// A terminal's code is never valid JSON, so a large text is searched for them only once it has failed. The document at
/// fault may then be visited in part and again whole, which is like two inputs that overlap.
void each_json_document(const TextFile& file, std::string_view text, std::span<const std::string_view> long_lists,
                        const std::function<void(const Document&)>& visit) {
  std::size_t done = 0;
  try {
    Splitter(file, text, long_lists).run([&](const Document& document) {
      visit(document);
      ++done;
    });
  } catch (const Error&) {
    if (!has_terminal_codes(text)) throw;
    const TextFile clean = file.without_marks();
    std::size_t met = 0;
    Splitter(clean, without_noise(clean, clean.text()), long_lists).run([&](const Document& document) {
      if (++met > done) visit(document);
    });
  }
}

}  // namespace

std::span<const std::string_view> Document::items(std::string_view path) const {
  const auto list = std::ranges::find(*lists_, path, &List::path);
  return list == lists_->end() ? std::span<const std::string_view>() : list->items;
}

std::size_t Document::size(std::string_view path) const {
  const auto list = std::ranges::find(*lists_, path, &List::path);
  return list == lists_->end() ? 0 : list->items.size() + list->read_already;
}

void Document::each(std::string_view path, const std::function<void(Value)>& visit, std::size_t first,
                    std::size_t last) const {
  const auto all = items(path).first(std::min(last, items(path).size()));
  each_part(*file_, all.subspan(std::min(first, all.size())), [&](std::string_view item) { with_json(item, visit); });
}

void Document::each_series(std::string_view path, const std::function<void(const TimeSeries&)>& visit) const {
  each_part(*file_, items(path), [&](std::string_view item) { with_time_series(item, visit); });
}

void in_envelope(const TextFile& file, std::string_view text, const Envelope& envelope,
                 const std::function<void(const Document&)>& visit) {
  std::vector<std::string_view> items = Splitter(file, text, {}).values();
  const std::vector<Document::List> lists{{std::string(envelope.path), std::move(items)}};
  const TextFile head = TextFile::from_bytes(std::string(envelope.head));
  with_json(head.text(), [&](Value parsed) { visit(Document(file, parsed, lists)); });
}

bool looks_like_json(std::string_view text) {
  text = trim(text.substr(0, 4096));
  if (!strip_prefix(text, "[")) return text.starts_with('{');
  return trim(text).empty() || contains("{[]", trim(text).substr(0, 1));
}

bool looks_like_yaml(std::string_view text) {
  std::string_view line;
  while (!text.empty() && (line.empty() || line.starts_with('#'))) line = trim(take_line(text));
  if (line.starts_with("---")) return line.size() == 3 || line[3] == ' ';
  strip_prefix(line, "- ");
  const std::string_view key = before(line, ":");
  const auto in_key = [](char c) { return is_letter(c) || is_digit(c) || contains("_-.\"'", {&c, 1}); };
  return !key.empty() && key.size() < line.size() && std::ranges::all_of(key, in_key) &&
         (after(line, ":").empty() || after(line, ":").starts_with(' '));
}

void each_document(const TextFile& file, std::string_view text, std::span<const std::string_view> long_lists,
                   const std::function<void(const Document&)>& visit) {
  if (looks_like_json(text)) return each_json_document(file, text, long_lists, visit);
  const TextFile json = yaml_as_json(file);
  Splitter(json, json.text(), long_lists).run(visit);
}

}  // namespace gpuacct
