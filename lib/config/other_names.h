#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gpuacct {

/// The one of `keys` that people often call `word`. A CSV heading may use the word; a key gets it as a suggestion.
inline std::optional<std::string> key_meant(const std::string& word, const std::vector<std::string>& keys) {
  static const std::map<std::string, std::string> other_names{
      {"host", "match"}, {"hosts", "match"}, {"hostname", "match"}, {"node", "match"}, {"nodes", "match"},
      {"price", "rate"}, {"start", "from"},  {"end", "until"},      {"notes", "note"}, {"comment", "note"}};
  const auto other = other_names.find(word);
  if (other == other_names.end() || std::ranges::count(keys, other->second) == 0) return std::nullopt;
  return other->second;
}

}  // namespace gpuacct
