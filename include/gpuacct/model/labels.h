#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuacct {

/// The labels of a node or a workload.
class LabelSet {
 public:
  /// If the key is already present, its old value stays.
  void add(std::string_view key, std::string_view value);
  void add(const LabelSet& other) { text_ += other.text_; }
  [[nodiscard]] std::optional<std::string_view> find(std::string_view key) const;

  friend bool operator==(const LabelSet&, const LabelSet&) = default;

 private:
  /// Each `key=value` after a line break. One string is cheap: nodes have a hundred labels, and few are looked up.
  std::string text_;
};

/// Conditions on labels, all of which have to hold.
struct Selector {
  struct Condition {
    enum class Test : std::uint8_t { in, not_in, exists, absent, greater, less };
    std::string key;
    Test test = Test::in;
    std::vector<std::string> values;
  };
  std::vector<Condition> conditions;

  /// kubectl's syntax: `team=bio,tier!=test,zone in (a,b),!spot`.
  static Selector parse(std::string_view text);
  [[nodiscard]] bool selects(const LabelSet& labels) const;
};

}  // namespace gpuacct
