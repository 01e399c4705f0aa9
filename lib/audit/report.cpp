#include <map>

#include "gpuacct/audit/audit.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

/// More differences of one test mostly have one cause, and a line for each would bury the rest.
constexpr std::size_t most_lines = 3;

void report_differences(const std::vector<const AuditRow*>& rows, Notes& notes) {
  const AuditRow& first = *rows.front();
  const std::string test = to_string(first.test);
  const std::string code = test + "-differs";
  const Notes::Level level = first.accepted.empty() ? Notes::Level::incomplete : Notes::Level::note;
  std::vector<std::string> others;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const AuditRow& row = *rows[index];
    if (index >= (rows.size() > most_lines ? 1 : most_lines)) {
      others.push_back(row.subject);
    } else if (row.accepted.empty()) {
      notes.add(level, {code, row.cluster}, fmt::format("{}: {}", row.cluster.str(), row.note));
    } else {
      notes.add(level, {code, row.cluster},
                fmt::format("{}: the test '{}' differs{}{}; accepted: {}", row.cluster.str(), test,
                            row.subject.empty() ? "" : " on ", row.subject, row.accepted));
    }
  }
  if (others.empty()) return;
  notes.add(level, {code, first.cluster},
            fmt::format("{}: the test '{}' also differs on {}; 'gpuacct audit' shows each", first.cluster.str(), test,
                        abridged(others)));
}

}  // namespace

void report_audit(const Audit& audit, Notes& notes) {
  std::map<std::tuple<Symbol, AuditTest, bool>, std::vector<const AuditRow*>> differences;
  for (const AuditRow& row : audit) {
    // `report_gaps` has told of gaps already.
    if (row.verdict == Verdict::differs && row.test != AuditTest::coverage)
      differences[{row.cluster, row.test, row.is_unsettled()}].push_back(&row);
    if (row.caution)
      notes.add(*row.caution, {to_string(row.test), row.cluster}, fmt::format("{}: {}", row.cluster.str(), row.note));
  }
  for (const auto& [key, rows] : differences) report_differences(rows, notes);
}

}  // namespace gpuacct
