#include "gpuacct/input/tree.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <sstream>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "tree_builder.h"

namespace gpuacct {
namespace {

std::size_t line_at(const YAML::Mark& mark) { return 1 + static_cast<std::size_t>(std::max(mark.line, 0)); }

std::string anchor_name(YAML::anchor_t anchor) { return anchor == YAML::NullAnchor ? "" : std::to_string(anchor); }

/// Passes on yaml-cpp's events. Its own tree takes the first of duplicate keys in silence, crashes on an alias to
/// itself, and loops for ever on a stray comma.
class Handler final : public YAML::EventHandler {
 public:
  TreeBuilder trees;

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (mark.pos == last_start_) throw Error("not valid YAML; remove the stray character", line_at(mark));
    last_start_ = mark.pos;
    trees.begin_document();
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    trees.add({.line = line_at(mark)}, anchor_name(anchor));
  }
  void OnScalar(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor, const std::string& text) override {
    trees.add({.kind = Tree::Kind::scalar, .line = line_at(mark), .text = text}, anchor_name(anchor));
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    trees.add_alias(anchor_name(anchor), line_at(mark));
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    trees.begin(Tree::Kind::list, line_at(mark), anchor_name(anchor));
  }
  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    trees.begin(Tree::Kind::map, line_at(mark), anchor_name(anchor));
  }
  void OnSequenceEnd() override { trees.end(); }
  void OnMapEnd() override { trees.end(); }

 private:
  int last_start_ = -1;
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

}  // namespace

const Tree* Tree::find(std::string_view name) const {
  const auto child = std::ranges::find(children, name, &Tree::key);
  return kind == Kind::map && child != children.end() ? &*child : nullptr;
}

std::vector<Tree> parse_yaml(std::string_view text) {
  constexpr std::size_t largest = std::size_t{256} << 20U;
  if (text.size() > largest) fail("it is over 256 MiB, which is too large for a table or a configuration");
  std::istringstream stream{is_json(text) ? with_pairs_joined(text) : std::string(text)};
  Handler handler;
  try {
    for (YAML::Parser parser(stream); parser.HandleNextDocument(handler);) {
    }
  } catch (const YAML::Exception& error) {
    throw yaml_error(is_json(text) ? "JSON" : "YAML", error.msg, line_at(error.mark));
  }
  std::erase_if(handler.trees.finished, [](const Tree& document) { return document.kind == Tree::Kind::null; });
  return std::move(handler.trees.finished);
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
