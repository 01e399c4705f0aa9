#include "tree_builder.h"

#include <algorithm>
#include <functional>
#include <unordered_set>
#include <utility>

#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

constexpr std::size_t deepest = 200;
/// What aliases may add to a document, counted as its bytes in memory.
constexpr std::size_t alias_allowance = std::size_t{64} << 20U;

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

}  // namespace

void TreeBuilder::begin(Tree::Kind kind, std::size_t line, std::string_view anchor) {
  if (open_.size() >= deepest) throw Error(fmt::format("the YAML is nested over {} deep", deepest), line);
  Open& opened = open_.emplace_back();
  opened.tree.kind = kind;
  opened.tree.line = line;
  opened.tree.children.reserve(4);
  if (!anchor.empty()) opened.anchor = anchor;
}

void TreeBuilder::end() {
  Open closed = std::move(open_.back());
  open_.pop_back();
  if (closed.tree.kind == Tree::Kind::map) settle_keys(closed.tree);
  add(std::move(closed.tree), closed.anchor);
}

void TreeBuilder::add(Tree&& tree, std::string_view anchor) {
  if (!anchor.empty()) {
    charge(tree);
    anchors_[std::string(anchor)] = tree;
  }
  if (open_.empty()) return finished.push_back(std::move(tree));
  Open& parent = open_.back();
  if (parent.tree.kind == Tree::Kind::map && !parent.key) {
    parent.key.emplace(std::move(tree));
    return;
  }
  Tree& child = parent.tree.children.emplace_back(std::move(tree));
  if (parent.key) give_key(child, std::move(*parent.key));
  parent.key.reset();
}

void TreeBuilder::add_alias(const std::string& anchor, std::size_t line) {
  const auto target = anchors_.find(anchor);
  if (std::ranges::count(open_, anchor, &Open::anchor) > 0)
    throw Error("an alias refers to the value that it stands in", line);
  if (target == anchors_.end()) throw yaml_error("YAML", "an alias has no anchor", line);
  at_line(line, [&] { charge(target->second); });
  add(Tree(target->second), "");
}

void TreeBuilder::charge(const Tree& copied) {
  copied_ += weight(copied, open_.size());
  if (copied_ > alias_allowance) fail("the YAML aliases expand to over 64 MiB; write the values out");
}

void give_key(Tree& value, Tree&& key) {
  if (!key.children.empty()) throw Error("a key must be plain text; put it in quotes", key.line);
  value.key = std::move(key.text);
  value.line = key.line;
}

void settle_keys(Tree& map) {
  // kubectl sorts its keys.
  if (std::ranges::adjacent_find(map.children, std::greater_equal(), &Tree::key) != map.children.end()) {
    std::unordered_set<std::string_view> keys;
    for (const Tree& entry : map.children) {
      if (keys.insert(entry.key).second) continue;
      throw Error(fmt::format("the key {} stands twice; remove one, or put a line of --- between two documents",
                              quote(entry.key)),
                  entry.line);
    }
  }
  merge_keys(map);
}

Error yaml_error(std::string_view language, std::string_view problem, std::size_t line) {
  const bool is_star = contains(problem, "alias") || contains(problem, "anchor");
  return Error(fmt::format("not valid {} ({}); {}", language, problem,
                           is_star ? "put a value that begins with * in quotes"
                                   : "check the quotes and indentation, and that the file is whole"),
               line);
}

/// By hand, since it runs for every value of a large file, and a JSON library would first copy and validate each.
void write_json_string(std::string_view text, std::string& json) {
  json += '"';
  const auto is_special = [](char c) { return c == '"' || c == '\\' || static_cast<unsigned char>(c) < ' '; };
  for (auto at = text.begin(); at != text.end();) {
    const auto special = std::find_if(at, text.end(), is_special);
    json.append(&*at, static_cast<std::size_t>(special - at));
    at = special;
    if (at != text.end()) json += fmt::format("\\u{:04x}", static_cast<int>(*at++));
  }
  json += '"';
}

void write_json(const Tree& tree, std::size_t& line, std::string& json) {
  for (; line < tree.line; ++line) json += '\n';
  if (tree.kind == Tree::Kind::null) {
    json += "null";
  } else if (tree.kind == Tree::Kind::scalar) {
    write_json_string(tree.text, json);
  } else {
    const bool is_map = tree.kind == Tree::Kind::map;
    json += is_map ? '{' : '[';
    for (const Tree& child : tree.children) {
      if (&child != tree.children.data()) json += ',';
      if (is_map) write_json_string(child.key, json);
      if (is_map) json += ':';
      write_json(child, line, json);
    }
    json += is_map ? '}' : ']';
  }
}

}  // namespace gpuacct
