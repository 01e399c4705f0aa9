#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/base/error.h"
#include "gpuacct/input/tree.h"

namespace gpuacct {

/// Builds trees from the events of a YAML parser, and sets the limits that the parsers lack. An anchor is empty for a
/// value that has none.
class TreeBuilder {
 public:
  /// The outermost values that have ended.
  std::vector<Tree> finished;

  void begin_document() { anchors_.clear(); }
  void begin(Tree::Kind kind, std::size_t line, std::string_view anchor);
  void end();
  void add(Tree&& tree, std::string_view anchor);
  void add_alias(const std::string& anchor, std::size_t line);
  [[nodiscard]] bool is_inside_value() const { return !open_.empty(); }

 private:
  struct Open {
    Tree tree;
    std::string anchor;
    std::optional<Tree> key;
  };

  void charge(const Tree& copied);

  std::size_t copied_ = 0;
  std::vector<Open> open_;
  std::map<std::string, Tree> anchors_;
};

/// Makes `value` the entry of a map under `key`.
void give_key(Tree& value, Tree&& key);
/// Refuses a key that stands twice, and puts the entries under `<<` into the map, after its own.
void settle_keys(Tree& map);

/// `problem` is in the parser's words.
Error yaml_error(std::string_view language, std::string_view problem, std::size_t line);

/// Appends line ends until the text, which has reached `line`, is on the tree's line; and then the tree.
void write_json(const Tree& tree, std::size_t& line, std::string& json);
void write_json_string(std::string_view text, std::string& json);

}  // namespace gpuacct
