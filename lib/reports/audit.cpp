#include "gpuacct/reports/audit.h"

#include <algorithm>
#include <array>
#include <set>
#include "columns.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/unicode.h"

namespace gpuacct {

using namespace columns;

namespace {

/// In the order of AuditTest.
constexpr std::array legends{
    "The cards worked out from a node's units, against each count of them.",
    "What the holders add up to, against what a node or a quota says is in use, or the readings show busy.",
    "The most cards held on a node at one instant, against the cards that it has.",
    "What was understood, against all that looks like a GPU in the input, or like a known name in a table.",
    "The hours that should have data, against those with signs of life.",
    "How often a machine or a job is counted, against once.",
    "The GPU-hours of each account's jobs, against the scheduler's own report.",
    "What a project owes, against the part of that which has a payer."};

std::string section(std::string_view title, const Audit& audit, bool (*belongs)(const AuditRow&)) {
  std::string text;
  for (const AuditRow& row : audit) {
    if (!belongs(row) || row.note.empty()) continue;
    std::vector<std::string> place{to_string(row.test), row.cluster.str(), row.subject};
    std::erase(place, "");
    text += "  " + printable(fmt::format("{}: {}", join(place, ", "), row.note)) + "\n";
    if (!row.accepted.empty()) text += "    Accepted: " + printable(row.accepted) + "\n";
  }
  return text.empty() ? text : fmt::format("\n{}:\n{}", title, text);
}

}  // namespace

std::string describe_audit(const Audit& audit, const std::string& scope) {
  const auto count = [&](Verdict verdict) { return std::ranges::count(audit, verdict, &AuditRow::verdict); };
  const auto accepted = count(Verdict::differs) - std::ranges::count_if(audit, &AuditRow::is_unsettled);
  std::string text =
      fmt::format("\nAudit of {}.\nRows that agree: {}. That differ: {}{}. Without a witness: {}.\n", scope,
                  count(Verdict::agrees), count(Verdict::differs),
                  accepted > 0 ? fmt::format(", of which accepted: {}", accepted) : "", count(Verdict::no_witness));
  text += section("Differences", audit, [](const AuditRow& row) { return row.verdict == Verdict::differs; });
  text += section("Settled by a rule", audit, [](const AuditRow& row) { return row.verdict == Verdict::agrees; });
  text += section("Missing witnesses", audit, [](const AuditRow& row) { return row.verdict == Verdict::no_witness; });
  std::set<AuditTest> tests;
  for (const AuditRow& row : audit) tests.insert(row.test);
  if (!tests.empty()) text += "\nWhat the tests compare (ours, against theirs):\n";
  for (const AuditTest test : tests)
    text += fmt::format("  {:<8}  {}\n", to_string(test), legends.at(static_cast<std::size_t>(test)));
  return text;
}

Table audit_table(const Audit& audit) {
  using Row = AuditRow;
  return tabulate<Row>(
      {{{"test", Kind::text, "cards, held, capacity, unread, coverage, twice, totals or payer"},
        [](const Row& r) -> Cell { return to_string(r.test); }},
       {shown(cluster, Shown::always), [](const Row& r) -> Cell { return r.cluster; }},
       {{"subject", Kind::text, "The nodes, project or name; null for the whole cluster"},
        [](const Row& r) -> Cell { return r.subject; }},
       {{"ours", Kind::number, "gpuacct's figure; where the subject is several nodes, that of each"},
        [](const Row& r) -> Cell { return r.ours; }},
       {{"theirs", Kind::number, "The witness's figure"}, [](const Row& r) -> Cell { return r.theirs; }},
       {{"witness", Kind::text, "Where the second figure comes from"}, [](const Row& r) -> Cell { return r.witness; }},
       {{"verdict", Kind::text, "agrees, differs or no-witness"},
        [](const Row& r) -> Cell { return to_string(r.verdict); }},
       {{"unit", Kind::text, "Of both figures", Shown::optional}, [](const Row& r) -> Cell { return r.unit; }},
       {{"note", Kind::text, "What differs, the rule that settled it, or how to get a witness", Shown::wide},
        [](const Row& r) -> Cell { return r.note; }},
       {{"accepted", Kind::text, "The operator's reason for a difference that is to stand", Shown::wide},
        [](const Row& r) -> Cell { return r.accepted; }}},
      audit);
}

}  // namespace gpuacct
