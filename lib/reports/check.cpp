#include "gpuacct/reports/check.h"

#include "columns.h"
#include "gpuacct/base/unicode.h"

namespace gpuacct {

using namespace columns;

Table findings_table(const std::vector<ClusterFinding>& findings) {
  using Row = ClusterFinding;
  return tabulate<Row>(
      {{{"check", Kind::text, "The finding's stable name"}, [](const Row& r) -> Cell { return r.finding.check; }},
       {{"severity", Kind::text, "info, warning or error"},
        [](const Row& r) -> Cell { return to_string(r.finding.severity); }},
       {cluster, [](const Row& r) -> Cell { return r.cluster->name; }},
       {platform, [](const Row& r) -> Cell { return r.cluster->name.empty() ? "" : to_string(r.cluster->platform); }},
       {shown(project, Shown::wide), [](const Row& r) -> Cell { return r.finding.project; }},
       {{"subject", Kind::text, "The node, the product, or project/name"},
        [](const Row& r) -> Cell { return r.finding.subject; }},
       {{"message", Kind::text, "What is wrong"}, [](const Row& r) -> Cell { return r.finding.message; }},
       {{"fix", Kind::text, "A command, or what to do"}, [](const Row& r) -> Cell { return r.finding.fix; }}},
      findings);
}

std::string describe_findings(const std::vector<ClusterFinding>& findings) {
  std::string text;
  for (const auto& [each, finding] : findings) {
    text += printable(fmt::format("{}: {}: {}{}", to_string(finding.severity), finding.check.str(),
                                  each->name.empty() ? "" : each->name.str() + ": ", finding.subject));
    text += "\n    " + printable(finding.message) + "\n";
    if (!finding.fix.empty()) text += "    fix: " + printable(finding.fix) + "\n";
  }
  return text;
}

}  // namespace gpuacct
