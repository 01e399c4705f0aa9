#include "gpuacct/readers/open_end.h"

#include <algorithm>
#include <string>

#include "gpuacct/base/text.h"

namespace gpuacct {

void warn_of_open_end(const TextFile& file, std::string_view value, Intake& intake) {
  if (!file.ends_at(value) || value.size() >= file.text().size()) return;
  constexpr std::size_t searched = std::size_t{1} << 20U;
  const std::string_view above = file.text().substr(file.text().size() - std::min(file.text().size(), searched));
  // With the separator before it.
  const std::string ending(file.text().substr(file.text().size() - value.size() - 1));
  if (contains(above, ending + "\n") || contains(above, ending + "\r")) return;
  for (Intake::Entry& entry : intake.entries()) {
    for (const Topic topic : {Topic::nodes, Topic::holdings, Topic::quotas, Topic::history, Topic::readings}) {
      if (!entry.draft->topics.has(topic)) continue;
      entry.draft->topics.notes(topic).warn(
          {"no-final-line-end", intake.name()},
          "{}: it stops at {} without a line end, so it may be cut off; if it is whole, add one", intake.name(),
          quote(value));
    }
  }
}

}  // namespace gpuacct
