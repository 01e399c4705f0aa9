#include "gpuacct/base/host_index.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>

#include "gpuacct/base/error.h"
#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

bool is_glob(std::string_view pattern) { return pattern.find_first_of("*?") != std::string::npos; }

/// In a glob, brackets with a letter in them are a set of characters, not a range of numbers.
bool has_character_set(std::string_view term) {
  for (term = after(term, "["); contains(term, "]"); term = after(term, "[")) {
    if (std::ranges::any_of(before(term, "]"), [](char c) { return is_letter(c) || c == '!'; })) return true;
  }
  return false;
}

bool is_one_glob(std::string_view term) { return is_glob(term) && has_character_set(term); }

/// `gpu-01.example.org` or `gpu-*.local`. Not `p4d.24xlarge`, nor `*.gpu.example.org`, which is nothing but its domain.
bool is_name_and_domain(std::string_view pattern) {
  constexpr std::array<std::string_view, 6> local{"cluster", "internal", "lan", "local", "localdomain", "novalocal"};
  const std::string_view domain = after(pattern, ".");
  return std::ranges::any_of(before(pattern, "."), is_letter) &&
         (contains(domain, ".") || std::ranges::count(local, domain) > 0);
}

}  // namespace

std::size_t HostIndex::count(std::string_view pattern) {
  if (contains(pattern, ";")) fail("a host name has no semicolon; put commas between names");
  std::size_t names = 0;
  for (const std::string_view term : split_outside(pattern, ',', '[', ']'))
    names += is_one_glob(term) ? 1 : count_hostlist(term);
  return names;
}

void HostIndex::check_total(std::size_t names) {
  if (names > most_names) fail("the patterns name more than {} hosts; use globs for the largest", most_names);
}

void HostIndex::add(std::string_view pattern, std::size_t id) {
  total_ += count(pattern);
  check_total(total_);
  const std::string folded = lower(pattern);
  for (const std::string_view term : split_outside(folded, ',', '[', ']')) {
    for (std::string& name : is_one_glob(term) ? std::vector{std::string(trim(term))} : expand_hostlist(term)) {
      if (is_name_and_domain(name)) without_domain_.add(std::string(before(name, ".")), id);
      as_written_.add(std::move(name), id);
    }
  }
}

void HostIndex::Patterns::add(std::string name, std::size_t id) {
  if (is_glob(name)) {
    globs_by_prefix[name.substr(0, name.find_first_of("*?["))].emplace_back(name, id);
  } else {
    exact[std::move(name)].push_back(id);
  }
}

void HostIndex::Patterns::collect(const std::string& name, std::vector<std::size_t>& ids) const {
  if (const auto found = exact.find(name); found != exact.end()) {
    ids.insert(ids.end(), found->second.begin(), found->second.end());
  }
  for (std::size_t length = 0; length <= name.size() && !globs_by_prefix.empty(); ++length) {
    const auto found = globs_by_prefix.find(name.substr(0, length));
    if (found == globs_by_prefix.end()) continue;
    for (const auto& [glob, id] : found->second) {
      if (fnmatch(glob.c_str(), name.c_str(), FNM_NOESCAPE) == 0) ids.push_back(id);
    }
  }
}

std::vector<std::size_t> HostIndex::find(std::string_view host) const {
  std::vector<std::size_t> ids;
  const std::string name = lower(host);
  as_written_.collect(name, ids);
  (contains(name, ".") ? as_written_ : without_domain_).collect(std::string(before(name, ".")), ids);
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

std::vector<std::string> HostIndex::names() const {
  std::vector<std::string> names;
  names.reserve(as_written_.exact.size());
  for (const auto& [name, ids] : as_written_.exact) {
    const auto bare = without_domain_.exact.find(std::string(before(name, ".")));
    const bool in_one_domain = bare != without_domain_.exact.end() && bare->second.size() == ids.size();
    names.push_back(in_one_domain && is_name_and_domain(name) ? bare->first : name);
  }
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

}  // namespace gpuacct
