#include "gpuacct/base/host_index.h"

#include <fnmatch.h>

#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

constexpr std::size_t most_names = 2'000'000;

bool is_glob(std::string_view pattern) { return pattern.find_first_of("*?") != std::string::npos; }

/// In a glob, brackets with a letter in them are a set of characters, not a range of numbers.
bool has_character_set(std::string_view term) {
  for (term = after(term, "["); contains(term, "]"); term = after(term, "[")) {
    if (std::ranges::any_of(before(term, "]"), [](char c) { return is_letter(c) || c == '!'; })) return true;
  }
  return false;
}

}  // namespace

void HostIndex::add(std::string_view pattern, std::size_t id) {
  const std::string folded = lower(pattern);
  for (const std::string_view term : split_outside(folded, ',', '[', ']')) {
    const bool as_is = is_glob(term) && has_character_set(term);
    for (std::string& name : as_is ? std::vector{std::string(trim(term))} : expand_hostlist(term)) {
      if (is_glob(name)) {
        globs_by_prefix_[name.substr(0, name.find_first_of("*?["))].emplace_back(name, id);
      } else {
        exact_[std::move(name)].push_back(id);
      }
    }
    if (exact_.size() + globs_by_prefix_.size() > most_names) {
      fail("the patterns name more than {} hosts; use globs for the largest", most_names);
    }
  }
}

void HostIndex::collect(const std::string& name, std::vector<std::size_t>& ids) const {
  if (const auto found = exact_.find(name); found != exact_.end()) {
    ids.insert(ids.end(), found->second.begin(), found->second.end());
  }
  for (std::size_t length = 0; length <= name.size() && !globs_by_prefix_.empty(); ++length) {
    const auto found = globs_by_prefix_.find(name.substr(0, length));
    if (found == globs_by_prefix_.end()) continue;
    for (const auto& [glob, id] : found->second) {
      if (fnmatch(glob.c_str(), name.c_str(), FNM_NOESCAPE) == 0) ids.push_back(id);
    }
  }
}

std::vector<std::size_t> HostIndex::find(std::string_view host) const {
  std::vector<std::size_t> ids;
  const std::string name = lower(host);
  collect(name, ids);
  if (contains(name, ".")) collect(std::string(before(name, ".")), ids);
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

std::vector<std::string> HostIndex::names() const {
  std::vector<std::string> names;
  names.reserve(exact_.size());
  for (const auto& entry : exact_) names.push_back(entry.first);
  std::ranges::sort(names);
  return names;
}

}  // namespace gpuacct
