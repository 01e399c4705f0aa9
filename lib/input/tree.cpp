#include "gpuacct/input/tree.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <sstream>
#include <unordered_set>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

constexpr std::size_t deepest = 200;
constexpr std::size_t largest_text = std::size_t{256} << 20U;
/// What aliases may add to a document, counted as its bytes in memory.
constexpr std::size_t alias_allowance = std::size_t{64} << 20U;

std::size_t line(const YAML::Mark& mark) { return 1 + static_cast<std::size_t>(std::max(mark.line, 0)); }

std::size_t weight(const Tree& tree, std::size_t depth) {
  if (depth > deepest) fail("the YAML is nested over {} deep", deepest);
  std::size_t total = sizeof tree + tree.key.size() + tree.text.size();
  for (const Tree& child : tree.children) total += weight(child, depth + 1);
  return total;
}

/// Puts the entries under `<<` into the map, below its own.
void merge_keys(Tree& map) {
  const auto merge = std::ranges::find(map.children, "<<", &Tree::key);
  if (merge == map.children.end()) return;
  const std::vector<Tree> sources = merge->kind == Tree::Kind::list ? merge->children : std::vector{*merge};
  map.children.erase(merge);
  for (const Tree& source : sources) {
    if (source.kind != Tree::Kind::map) throw Error("'<<' takes a mapping, such as *defaults", source.line);
    for (const Tree& entry : source.children) {
      if (map.find(entry.key) == nullptr) map.children.push_back(entry);
    }
  }
}

/// Builds trees from yaml-cpp's events. Its own tree takes the first of duplicate keys in silence, crashes on an
/// alias to itself, and loops for ever on a stray comma.
class Builder final : public YAML::EventHandler {
 public:
  std::vector<Tree> documents;

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (mark.pos == last_start_) throw Error("not valid YAML; remove the stray character", line(mark));
    last_start_ = mark.pos;
    anchors_.clear();
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add({.line = line(mark)}, anchor); }
  void OnScalar(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor, const std::string& text) override {
    add({.kind = Tree::Kind::scalar, .line = line(mark), .text = text}, anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto target = anchors_.find(anchor);
    if (target == anchors_.end()) throw Error("an alias refers to the value that it stands in", line(mark));
    at_line(line(mark), [&] { charge(target->second); });
    add(target->second, YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    begin(Tree::Kind::list, mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    begin(Tree::Kind::map, mark, anchor);
  }
  void OnSequenceEnd() override { end(); }
  void OnMapEnd() override { end(); }

 private:
  struct Open {
    Tree tree;
    YAML::anchor_t anchor;
    std::optional<Tree> key;
  };

  void charge(const Tree& copied) {
    copied_ += weight(copied, open_.size());
    if (copied_ > alias_allowance) fail("the YAML aliases expand to over 64 MiB; write the values out");
  }

  void begin(Tree::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (open_.size() >= deepest) throw Error(fmt::format("the YAML is nested over {} deep", deepest), line(mark));
    open_.push_back({{.kind = kind, .line = line(mark)}, anchor, std::nullopt});
  }

  void end() {
    Open closed = std::move(open_.back());
    open_.pop_back();
    if (closed.tree.kind == Tree::Kind::map) {
      std::unordered_set<std::string_view> keys;
      for (const Tree& entry : closed.tree.children) {
        if (keys.insert(entry.key).second) continue;
        throw Error(fmt::format("the key {} stands twice; remove one, or put a line of --- between two documents",
                                quote(entry.key)),
                    entry.line);
      }
      merge_keys(closed.tree);
    }
    add(std::move(closed.tree), closed.anchor);
  }

  void add(Tree tree, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      charge(tree);
      anchors_[anchor] = tree;
    }
    if (open_.empty()) {
      if (tree.kind != Tree::Kind::null) documents.push_back(std::move(tree));
      return;
    }
    Open& parent = open_.back();
    if (parent.tree.kind == Tree::Kind::map && !parent.key) {
      if (!tree.children.empty()) throw Error("a key must be plain text; put it in quotes", tree.line);
      parent.key = std::move(tree);
      return;
    }
    if (parent.key) {
      tree.key = std::move(parent.key->text);
      tree.line = parent.key->line;
      parent.key.reset();
    }
    parent.tree.children.push_back(std::move(tree));
  }

  int last_start_ = -1;
  std::size_t copied_ = 0;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Tree> anchors_;
};

/// JSON is YAML too, and its first key is in quotes.
bool is_json(std::string_view text) {
  const std::size_t key = text.find_first_not_of("[{ \t\r\n");
  return key != std::string::npos && text[key] == '"' && contains(text.substr(0, key), "{");
}

/// JSON escapes a character beyond U+FFFF in two halves, which YAML refuses.
std::string with_pairs_joined(std::string_view json) {
  constexpr std::size_t length = 6;
  const auto half_at = [&](std::size_t at, unsigned first) -> std::optional<unsigned> {
    unsigned code = 0;
    if (at + length > json.size() || json.substr(at, 2) != "\\u") return std::nullopt;
    std::from_chars(json.data() + at + 2, json.data() + at + length, code, 16);
    return code >= first && code < first + 0x400 ? std::optional(code - first) : std::nullopt;
  };
  std::string yaml;
  while (!json.empty()) {
    const auto high = half_at(0, 0xd800);
    const auto low = half_at(length, 0xdc00);
    const std::string_view next = json.substr(0, high && low ? 2 * length : json.front() == '\\' ? 2 : 1);
    yaml += high && low ? fmt::format("\\U{:08x}", 0x10000 + (*high << 10U) + *low) : std::string(next);
    json.remove_prefix(next.size());
  }
  return yaml;
}

/// By hand, since it runs for every value of a large file, and a JSON library would first copy and validate each.
void write_string(std::string_view text, std::string& json) {
  json += '"';
  for (const char c : text) {
    if (c == '"' || c == '\\' || static_cast<unsigned char>(c) < ' ') {
      json += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      json += c;
    }
  }
  json += '"';
}

void write_json(const Tree& tree, std::size_t& line, std::string& json) {
  for (; line < tree.line; ++line) json += '\n';
  if (tree.kind == Tree::Kind::null) {
    json += "null";
  } else if (tree.kind == Tree::Kind::scalar) {
    write_string(tree.text, json);
  } else {
    const bool is_map = tree.kind == Tree::Kind::map;
    json += is_map ? '{' : '[';
    for (const Tree& child : tree.children) {
      if (&child != tree.children.data()) json += ',';
      if (is_map) write_string(child.key, json);
      if (is_map) json += ':';
      write_json(child, line, json);
    }
    json += is_map ? '}' : ']';
  }
}

}  // namespace

const Tree* Tree::find(std::string_view name) const {
  const auto child = std::ranges::find(children, name, &Tree::key);
  return kind == Kind::map && child != children.end() ? &*child : nullptr;
}

void check_yaml_size(std::string_view text) {
  if (text.size() > largest_text) fail("it is over 256 MiB of YAML; ask the command for JSON instead");
}

std::vector<Tree> parse_yaml(std::string_view text) {
  check_yaml_size(text);
  std::istringstream stream{is_json(text) ? with_pairs_joined(text) : std::string(text)};
  Builder builder;
  try {
    for (YAML::Parser parser(stream); parser.HandleNextDocument(builder);) {
    }
  } catch (const YAML::Exception& error) {
    const bool star = contains(error.msg, "alias") || contains(error.msg, "anchor");
    throw Error(fmt::format("not valid {} ({}); {}", is_json(text) ? "JSON" : "YAML", error.msg,
                            star ? "put a value that begins with * in quotes"
                                 : "check the quotes and indentation, and that the file is whole"),
                line(error.mark));
  }
  return std::move(builder.documents);
}

std::string to_json(const std::vector<Tree>& documents) {
  std::string json;
  std::size_t line = 1;
  for (const Tree& document : documents) {
    write_json(document, line, json);
    json += ' ';
  }
  return json;
}

}  // namespace gpuacct
