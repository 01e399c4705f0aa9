#include "gpuacct/model/finding.h"

#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"

namespace gpuacct {

const std::vector<std::string>& severity_names() {
  static const std::vector<std::string> names{"info", "warning", "error"};
  return names;
}

std::string to_string(Severity severity) { return severity_names().at(static_cast<std::size_t>(severity)); }

Severity parse_severity(std::string_view name) {
  const std::vector<std::string>& names = severity_names();
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) fail("{} is not a severity; {}", quote(name), suggest(name, names));
  return static_cast<Severity>(found - names.begin());
}

}  // namespace gpuacct
