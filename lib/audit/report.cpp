#include <map>

#include "gpuacct/audit/audit.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

/// More rows of one test mostly have one cause, and a line for each would bury the rest.
constexpr std::size_t most_lines = 3;

/// The level at which other commands than `audit` print the row's note; nothing if they do not.
std::optional<Notes::Level> level_of(const AuditRow& row) {
  if (row.verdict != Verdict::differs) return row.caution;
  if (row.test == AuditTest::coverage) return std::nullopt;  // `report_gaps` reports it.
  return row.accepted.empty() ? Notes::Level::incomplete : Notes::Level::note;
}

void report_rows(const std::vector<const AuditRow*>& rows, Notes::Level level, Notes& notes) {
  const AuditRow& first = *rows.front();
  const std::string test = to_string(first.test);
  const std::string code = "audit-" + test;
  const auto add = [&](const std::string& text) {
    notes.add(level, {code, first.cluster}, first.cluster.empty() ? text : first.cluster.str() + ": " + text);
  };
  // Only differences within a cluster are summarised. Warnings about payers and tables each get a line.
  const bool tells_all = rows.size() <= most_lines || first.cluster.empty() || level != Notes::Level::incomplete;
  std::vector<std::string> others;
  for (const AuditRow* row : rows) {
    if (!tells_all && row != &first) {
      others.push_back(row->subject);
    } else if (row->accepted.empty()) {
      // An entry of `accepted_differences` has to name the test.
      add(row->is_unsettled() ? fmt::format("{} (audit test: {})", row->note, test) : row->note);
    } else {
      add(fmt::format("the test '{}' differs on {}; accepted: {}", test, row->subject, row->accepted));
    }
  }
  if (!others.empty())
    add(fmt::format("the test '{}' also differs on {}; 'gpuacct audit' shows each", test, abridged(others)));
}

}  // namespace

void report_audit(const Audit& audit, Notes& notes) {
  std::map<std::tuple<Symbol, AuditTest, Notes::Level>, std::vector<const AuditRow*>> groups;
  for (const AuditRow& row : audit) {
    if (const auto level = level_of(row)) groups[{row.cluster, row.test, *level}].push_back(&row);
  }
  for (const auto& [key, rows] : groups) report_rows(rows, std::get<Notes::Level>(key), notes);
}

}  // namespace gpuacct
