#include "gpuacct/model/finding.h"

#include "gpuacct/base/names.h"

namespace gpuacct {

const std::vector<std::string>& severity_names() {
  static const std::vector<std::string> names{"info", "warning", "error"};
  return names;
}

std::string to_string(Severity severity) { return name_in(severity_names(), severity); }

Severity parse_severity(std::string_view name) { return named<Severity>(severity_names(), name, "a severity"); }

}  // namespace gpuacct
