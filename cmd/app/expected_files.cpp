#include "app/expected_files.h"

#include <algorithm>
#include <charconv>

#include "gpuacct/base/text.h"

namespace gpuacct::cmd {
namespace {

using Given = FileListing::Given;

/// The saved form is the operands and then, for each file, its cluster, its path, a 1 or 0 for whether it is steady
/// and another for outdated, when it came, and a digit for each topic. Each field is in hexadecimal and ends with this.
constexpr char field_end = 'x';

std::string saved_field(std::string_view text) {
  std::string digits;
  for (const char c : text) digits += fmt::format("{:02x}", static_cast<unsigned char>(c));
  return digits + field_end;
}

std::vector<std::string> saved_fields(std::string_view saved) {
  std::vector<std::string> fields;
  for (std::string_view digits : split(saved, field_end)) {
    std::string& text = fields.emplace_back();
    for (; digits.size() >= 2; digits.remove_prefix(2)) {
      unsigned byte = 0;
      std::from_chars(digits.data(), digits.data() + 2, byte, 16);
      text += static_cast<char>(byte);
    }
  }
  return fields;
}

Given given_for(Symbol cluster, const FileListing& now) {
  return now.given.contains(cluster) ? now.given.at(cluster) : Given();
}

bool any_gives(const Given& given, Topic topic) {
  return std::ranges::any_of(given, [&](const auto& file) { return file.second.contains(topic); });
}

/// True if a file with `topics` can replace one that had `earlier`. An empty list has no topics, and can replace any
/// file but that of the nodes.
bool can_stand_for(const std::set<Topic>& topics, const std::set<Topic>& earlier) {
  if (topics.empty()) return !earlier.contains(Topic::nodes);
  const auto is_kept = [&](Topic topic) { return topics.contains(topic) || !earlier.contains(topic); };
  return is_kept(Topic::nodes) && is_kept(Topic::holdings) &&
         std::ranges::find_first_of(topics, earlier) != topics.end();
}

}  // namespace

ExpectedFiles::ExpectedFiles(const std::vector<std::string>& operands, std::string_view saved)
    : operands_(join(operands, "\n")) {
  const std::vector<std::string> fields = saved_fields(saved);
  if (fields.front() != operands_) return;
  for (std::size_t at = 1; at + 4 < fields.size(); at += 5) {
    File& file = files_[Symbol(fields[at])][fields[at + 1]];
    file.is_steady = fields[at + 2].starts_with('1');
    file.is_outdated = fields[at + 2].ends_with('1');
    if (const auto epoch = to_integer(fields[at + 3])) file.came = Instant{*epoch};
    for (const char digit : fields[at + 4]) file.topics.insert(static_cast<Topic>(digit - '0'));
  }
}

std::string ExpectedFiles::save() const {
  std::string saved = saved_field(operands_);
  for (const auto& [cluster, files] : files_) {
    for (const auto& [path, file] : files) {
      std::string topics;
      for (const Topic topic : file.topics) topics += std::to_string(static_cast<int>(topic));
      saved += saved_field(cluster.str()) + saved_field(path) +
               saved_field(fmt::format("{:d}{:d}", file.is_steady, file.is_outdated)) +
               saved_field(file.came ? std::to_string(file.came->epoch) : "") + saved_field(topics);
    }
  }
  return saved;
}

std::vector<Symbol> ExpectedFiles::clusters() const {
  std::vector<Symbol> names;
  names.reserve(files_.size());
  for (const auto& [name, files] : files_) names.push_back(name);
  return names;
}

std::vector<std::string> ExpectedFiles::files_of_counts(Symbol cluster) const {
  std::vector<std::string> paths;
  if (!files_.contains(cluster)) return paths;
  for (const auto& [path, file] : files_.at(cluster)) {
    if (file.topics.contains(Topic::nodes) || file.topics.contains(Topic::holdings)) paths.push_back(path);
  }
  return paths;
}

std::map<std::string, std::string> ExpectedFiles::successors(const Files& had, const Given& given,
                                                             const FileListing& now) {
  std::map<std::string, std::string> found;
  Given candidates = given;
  for (const auto& gone : had) {
    if (now.written.contains(gone.first) || !gone.second.is_steady) continue;
    const auto successor = std::ranges::find_if(candidates, [&](const auto& candidate) {
      const auto known = had.find(candidate.first);
      const bool is_later =
          known == had.end() || !known->second.is_steady || (gone.second.is_outdated && known->second.came);
      return is_later && can_stand_for(candidate.second, gone.second.topics);
    });
    if (successor == candidates.end()) continue;
    found[gone.first] = successor->first;
    candidates.erase(successor);
  }
  return found;
}

std::string ExpectedFiles::lack(Symbol cluster, const FileListing& now) const {
  if (!files_.contains(cluster)) return {};
  const Given given = given_for(cluster, now);
  const auto replaced = successors(files_.at(cluster), given, now);
  std::vector<std::string> gone;
  for (const auto& [path, file] : files_.at(cluster)) {
    if (replaced.contains(path)) continue;
    const bool is_there = now.written.contains(path);
    // A list of workloads is empty once the last one has ended, which is not a fault.
    const bool is_empty_list = is_there && (!given.contains(path) || given.at(path).empty());
    for (const auto& [topic, noun] : {std::pair{Topic::nodes, "nodes"}, {Topic::holdings, "pods, jobs or servers"}}) {
      if (file.topics.contains(topic) && !any_gives(given, topic) && !(topic == Topic::holdings && is_empty_list))
        return fmt::format("{} had its {}, and {}", path, noun, is_there ? "no longer has them" : "is gone");
    }
    const bool is_old_readings = file.topics == std::set{Topic::readings} && any_gives(given, Topic::readings);
    if (!is_there && file.is_steady && !is_old_readings && !file.topics.empty()) gone.push_back(path);
  }
  return gone.empty() ? "" : fmt::format("{} {} gone", abridged(gone), gone.size() == 1 ? "is" : "are");
}

void ExpectedFiles::learn(Symbol cluster, const FileListing& now) {
  const Given given = given_for(cluster, now);
  Files& files = files_[cluster];
  const bool is_first = files.empty();
  for (const auto& [earlier, path] : successors(files, given, now))
    files[path] = {.topics = files.at(earlier).topics, .is_steady = true};
  std::erase_if(files, [&](const auto& file) { return !now.written.contains(file.first); });
  for (const auto& [path, topics] : given) {
    const auto [entry, is_new] = files.try_emplace(path);
    File& file = entry->second;
    if (!topics.empty()) file.topics = topics;
    file.is_steady = is_first || !is_new;
    if (!file.is_steady) file.came = now.written.at(path);
  }
  std::optional<Instant> last_came;
  for (const auto& [path, file] : files) last_came = std::max(last_came, file.came);
  for (auto& [path, file] : files) file.is_outdated = last_came > now.written.at(path);
  if (files.empty()) files_.erase(cluster);
}

}  // namespace gpuacct::cmd
