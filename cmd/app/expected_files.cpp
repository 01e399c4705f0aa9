#include "app/expected_files.h"

#include <algorithm>
#include <charconv>

#include "gpuacct/base/text.h"

namespace gpuacct::cmd {
namespace {

using Given = FileListing::Given;

/// The saved form is the operands and then, for each file, its cluster, its path, 1 if it is steady, and a digit for
/// each topic. Each field is in hexadecimal and ends with this.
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

}  // namespace

ExpectedFiles::ExpectedFiles(const std::vector<std::string>& operands, std::string_view saved)
    : operands_(join(operands, "\n")) {
  const std::vector<std::string> fields = saved_fields(saved);
  if (fields.front() != operands_) return;
  for (std::size_t at = 1; at + 3 < fields.size(); at += 4) {
    File& file = files_[Symbol(fields[at])][fields[at + 1]];
    file.is_steady = fields[at + 2] == "1";
    for (const char digit : fields[at + 3]) file.topics.insert(static_cast<Topic>(digit - '0'));
  }
}

std::string ExpectedFiles::save() const {
  std::string saved = saved_field(operands_);
  for (const auto& [cluster, files] : files_) {
    for (const auto& [path, file] : files) {
      std::string topics;
      for (const Topic topic : file.topics) topics += std::to_string(static_cast<int>(topic));
      saved += saved_field(cluster.str()) + saved_field(path) + saved_field(file.is_steady ? "1" : "0") +
               saved_field(topics);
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

std::string ExpectedFiles::lack(Symbol cluster, const FileListing& now) const {
  if (!files_.contains(cluster)) return {};
  const Files& had = files_.at(cluster);
  const Given given = given_for(cluster, now);
  std::vector<std::string> gone;
  for (const auto& [path, file] : had) {
    const bool is_there = now.written.contains(path);
    for (const auto& [topic, noun] : {std::pair{Topic::nodes, "nodes"}, {Topic::holdings, "pods, jobs or servers"}}) {
      // When the last workload ends, the list of them is empty and does not say what it is a list of.
      const bool is_empty_list = topic == Topic::holdings && is_there && !given.contains(path);
      if (file.topics.contains(topic) && !any_gives(given, topic) && !is_empty_list)
        return fmt::format("{} had its {}, and {}", path, noun, is_there ? "no longer has them" : "is gone");
    }
    const bool is_old_readings = file.topics == std::set{Topic::readings} && any_gives(given, Topic::readings);
    if (!is_there && file.is_steady && !is_old_readings) gone.push_back(path);
  }
  // Files with the time in their names take each other's places.
  const auto is_new = [&](const auto& file) { return !had.contains(file.first) || !had.at(file.first).is_steady; };
  if (std::ssize(gone) <= std::ranges::count_if(given, is_new)) return {};
  return fmt::format("{} {} gone", abridged(gone), gone.size() == 1 ? "is" : "are");
}

void ExpectedFiles::learn(Symbol cluster, const FileListing& now) {
  const Given given = given_for(cluster, now);
  if (given.empty()) return;
  Files& files = files_[cluster];
  const auto is_gone = [&](const auto& file) { return !now.written.contains(file.first); };
  const auto was_replaced = [&](const auto& file) { return is_gone(file) && file.second.is_steady; };
  const bool are_steady = files.empty() || std::ranges::any_of(files, was_replaced);
  std::erase_if(files, is_gone);
  for (const auto& [path, topics] : given) {
    const bool was_seen = files.contains(path);
    files[path] = {topics, was_seen || are_steady};
  }
}

}  // namespace gpuacct::cmd
