#include "gpuacct/base/notes.h"

#include <algorithm>

namespace gpuacct {

void Notes::add(Level level, About about, std::string text) {
  if (!seen_.insert(text).second) return;
  entries_.push_back({level, std::string(about.code), std::move(about.subject), std::move(text)});
}

void Notes::add(const Notes& other) {
  for (const Entry& entry : other.entries_) add(entry.level, {entry.code, entry.subject}, entry.text);
}

std::string Notes::why_incomplete() const {
  std::string reasons;
  int count = 0;
  for (const Entry& entry : entries_) {
    if (entry.level == Level::incomplete && ++count <= 3) reasons += (reasons.empty() ? "" : ". ") + entry.text;
  }
  return count > 3 ? fmt::format("{} (and {} more)", reasons, count - 3) : reasons;
}

bool Notes::is_incomplete() const {
  return std::ranges::any_of(entries_, [](const Entry& entry) { return entry.level == Level::incomplete; });
}

}  // namespace gpuacct
