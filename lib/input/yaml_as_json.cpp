#include "yaml_as_json.h"

#include <yaml.h>

#include <algorithm>
#include <exception>
#include <new>
#include <utility>

#include "buffer.h"
#include "gpuacct/input/marks.h"
#include "gpuacct/input/terminal_noise.h"
#include "tree_builder.h"

namespace gpuacct {
namespace {

std::string_view text_of(const yaml_char_t* text) {
  return text == nullptr ? std::string_view() : reinterpret_cast<const char*>(text);
}

/// libyaml's events, one at a time.
class YamlEvents {
 public:
  explicit YamlEvents(const TextFile& file) : file_(file), rest_(file.text()), released_(rest_.data()) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_input(&parser_, supply, this);
  }
  YamlEvents(const YamlEvents&) = delete;
  YamlEvents& operator=(const YamlEvents&) = delete;
  ~YamlEvents() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  [[nodiscard]] const yaml_event_t& now() const { return event_; }
  [[nodiscard]] std::size_t line() const { return event_.start_mark.line + 1; }

  yaml_event_type_t next() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) != 0) return event_.type;
    if (failure_) std::rethrow_exception(failure_);
    if (parser_.error == YAML_MEMORY_ERROR) throw std::bad_alloc();
    // A fault in the encoding has no line, as it is found ahead of the parser.
    const std::size_t line =
        parser_.error == YAML_READER_ERROR ? line_of_byte(parser_.problem_offset) : parser_.problem_mark.line + 1;
    throw yaml_error("YAML",
                     parser_.context == nullptr ? std::string(parser_.problem)
                                                : fmt::format("{} {}", parser_.problem, parser_.context),
                     line);
  }

 private:
  static int supply(void* self, unsigned char* bytes, std::size_t room, std::size_t* size) {
    auto& events = *static_cast<YamlEvents*>(self);
    try {
      take_yaml(events.file_, events.rest_, room, events.lines_);
      events.file_.release_behind(events.released_, events.rest_.data());
    } catch (...) {
      events.failure_ = std::current_exception();  // It must not pass through C.
      return 0;
    }
    *size = std::min(room, events.lines_.size());
    std::copy_n(events.lines_.begin(), *size, bytes);
    events.lines_.erase(0, *size);
    return 1;
  }

  [[nodiscard]] std::size_t line_of_byte(std::size_t offset) const {
    std::string yaml;
    std::string_view text = file_.text();
    take_yaml(file_, text, offset, yaml);
    return 1 + count_lines(std::string_view(yaml).substr(0, offset));
  }

  const TextFile& file_;
  std::string_view rest_;
  const char* released_;
  std::string lines_;  ///< Taken from the file, and not yet given to the parser.
  std::exception_ptr failure_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
};

/// Writes the outer levels of a document as they come, and builds a tree only of each value in them, so that a long
/// list is never in memory as one tree.
class JsonOfYaml {
 public:
  explicit JsonOfYaml(const TextFile& file) : events_(file) {}

  TextFile convert() && {
    events_.next();
    while (events_.next() == YAML_DOCUMENT_START_EVENT) {
      trees_.begin_document();
      events_.next();
      write_document();
      json_ += ' ';
      flush();
      events_.next();
    }
    return std::move(all_).into_file();
  }

 private:
  /// A value with an anchor has to be kept whole.
  [[nodiscard]] bool begins_plain(yaml_event_type_t type) const {
    const yaml_event_t& event = events_.now();
    return event.type == type && (type == YAML_MAPPING_START_EVENT ? event.data.mapping_start.anchor
                                                                   : event.data.sequence_start.anchor) == nullptr;
  }

  void write_document() {
    if (begins_plain(YAML_MAPPING_START_EVENT)) return write_map();
    if (begins_plain(YAML_SEQUENCE_START_EVENT)) return write_list();
    if (const Tree whole = take_tree(); whole.kind != Tree::Kind::null) write_json(whole, line_, json_);
  }

  void write_list() {
    open('[');
    for (bool is_first = true; events_.next() != YAML_SEQUENCE_END_EVENT; is_first = false) {
      if (!is_first) json_ += ',';
      write_json(take_tree(), line_, json_);
      flush();
    }
    json_ += ']';
  }

  void write_map() {
    open('{');
    Tree map{.kind = Tree::Kind::map};  // Its keys, and of its values only that of `<<`.
    std::size_t written = 0;
    const auto write_key = [&](const Tree& entry) {
      if (written++ > 0) json_ += ',';
      write_json_string(entry.key, json_);
      json_ += ':';
    };
    while (events_.next() != YAML_MAPPING_END_EVENT) {
      Tree key = take_tree();
      events_.next();
      const bool is_merge = key.text == "<<";
      Tree& entry = map.children.emplace_back(is_merge ? take_tree() : Tree());
      give_key(entry, std::move(key));
      if (is_merge) continue;
      write_key(entry);
      begins_plain(YAML_SEQUENCE_START_EVENT) ? write_list() : write_json(take_tree(), line_, json_);
    }
    settle_keys(map);
    while (written < map.children.size()) {
      const Tree& merged = map.children[written];
      write_key(merged);
      write_json(merged, line_, json_);
    }
    json_ += '}';
  }

  void open(char bracket) {
    for (; line_ < events_.line(); ++line_) json_ += '\n';
    json_ += bracket;
  }

  void flush() {
    all_.append(json_);
    json_.clear();
  }

  /// The value that begins with the present event.
  Tree take_tree() {
    for (pass_on(); trees_.is_inside_value(); pass_on()) events_.next();
    Tree tree = std::move(trees_.finished.back());
    trees_.finished.pop_back();
    return tree;
  }

  void pass_on() {
    const yaml_event_t& event = events_.now();
    const std::size_t line = events_.line();
    if (event.type == YAML_SCALAR_EVENT) {
      const auto& scalar = event.data.scalar;
      const std::string_view text(reinterpret_cast<const char*>(scalar.value), scalar.length);
      const bool is_null = scalar.plain_implicit != 0 &&
                           (text.empty() || text == "~" || text == "null" || text == "Null" || text == "NULL");
      trees_.add({.kind = is_null ? Tree::Kind::null : Tree::Kind::scalar,
                  .line = line,
                  .text = std::string(is_null ? std::string_view() : text)},
                 text_of(scalar.anchor));
    } else if (event.type == YAML_MAPPING_START_EVENT) {
      trees_.begin(Tree::Kind::map, line, text_of(event.data.mapping_start.anchor));
    } else if (event.type == YAML_SEQUENCE_START_EVENT) {
      trees_.begin(Tree::Kind::list, line, text_of(event.data.sequence_start.anchor));
    } else if (event.type == YAML_ALIAS_EVENT) {
      trees_.add_alias(std::string(text_of(event.data.alias.anchor)), line);
    } else {
      trees_.end();
    }
  }

  YamlEvents events_;
  TreeBuilder trees_;
  std::size_t line_ = 1;
  std::string json_;  ///< Not yet in `all_`.
  Buffer all_;
};

}  // namespace

TextFile yaml_as_json(const TextFile& file) {
  const TextFile clean = has_marks(file.text()) ? file.without_marks() : file;
  file.release(file.text());
  return JsonOfYaml(clean).convert();
}

}  // namespace gpuacct
