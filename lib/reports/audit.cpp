#include "gpuacct/reports/audit.h"

#include <algorithm>
#include <array>
#include <map>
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
  // Rows that have the same to say share a line.
  std::vector<std::pair<const AuditRow*, std::vector<std::string>>> lines;
  std::map<std::tuple<AuditTest, Symbol, std::string, std::string>, std::size_t> places;
  for (const AuditRow& row : audit) {
    if (!belongs(row) || row.note.empty()) continue;
    const auto [place, is_new] = places.try_emplace({row.test, row.cluster, row.note, row.accepted}, lines.size());
    if (is_new) lines.emplace_back().first = &row;
    if (!row.subject.empty()) lines[place->second].second.push_back(row.subject);
  }
  std::string text;
  for (const auto& [row, subjects] : lines) {
    std::vector<std::string> place{to_string(row->test), row->cluster.str(), abridged(subjects)};
    std::erase(place, "");
    text += "  " + printable(fmt::format("{}: {}", join(place, ", "), row->note)) + "\n";
    if (!row->accepted.empty()) text += "    Accepted: " + printable(row->accepted) + "\n";
  }
  return text.empty() ? text : fmt::format("\n{}:\n{}", title, text);
}

std::string summary_of(const Audit& audit) {
  const auto count = [&](Verdict verdict) { return std::ranges::count(audit, verdict, &AuditRow::verdict); };
  const auto accepted = count(Verdict::differs) - std::ranges::count_if(audit, &AuditRow::is_unsettled);
  return fmt::format("Rows that agree: {}. That differ: {}{}. Without a witness: {}.\n", count(Verdict::agrees),
                     count(Verdict::differs), accepted > 0 ? fmt::format(", of which accepted: {}", accepted) : "",
                     count(Verdict::no_witness));
}

std::string legend_of(const Audit& audit, bool in_markdown) {
  std::set<AuditTest> tests;
  for (const AuditRow& row : audit) tests.insert(row.test);
  if (tests.empty()) return {};
  std::string text = fmt::format("\nWhat the tests compare (ours, against theirs):\n{}", in_markdown ? "\n" : "");
  for (const AuditTest test : tests) {
    const char* const legend = legends.at(static_cast<std::size_t>(test));
    text += in_markdown ? fmt::format("- `{}`: {}\n", to_string(test), legend)
                        : fmt::format("  {:<8}  {}\n", to_string(test), legend);
  }
  return text;
}

}  // namespace

std::string audit_page(const Audit& audit, const std::string& table, const std::string& scope) {
  return fmt::format("{}\nAudit of {}.\n", table, scope) + summary_of(audit) +
         section("Differences", audit, [](const AuditRow& row) { return row.verdict == Verdict::differs; }) +
         section("Settled by a rule", audit, [](const AuditRow& row) { return row.verdict == Verdict::agrees; }) +
         section("Missing witnesses", audit, [](const AuditRow& row) { return row.verdict == Verdict::no_witness; }) +
         legend_of(audit, false);
}

std::string audit_in_markdown(const Audit& audit, const std::string& table, const std::string& scope) {
  return fmt::format("# Audit of {}\n\n{}\n{}{}", scope, summary_of(audit), table, legend_of(audit, true));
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
       {{"accepted", Kind::text, "The reason given in accepted_differences", Shown::wide},
        [](const Row& r) -> Cell { return r.accepted; }}},
      audit);
}

}  // namespace gpuacct
