#include <algorithm>
#include <map>

#include "columns.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/unicode.h"
#include "layouts.h"

namespace gpuacct {
namespace {

using namespace columns;

/// One side of a line's posting.
struct JournalSide {
  const InvoiceLine* line;
  std::string date;   ///< The last day of the period.
  std::string entry;  ///< The two sides have the same.
  bool is_debit;

  [[nodiscard]] Symbol account() const { return is_debit ? line->posting.debit : line->posting.credit; }
  [[nodiscard]] Fraction size() const { return std::max(line->cost->amount(), -line->cost->amount()); }
  [[nodiscard]] std::string reason() const {
    const std::string hours =
        line->rate ? fmt::format(", {} h at {}", line->hours.exact(), line->rate->per_hour.exact()) : "";
    return fmt::format("{}: {}{}{}{}", line->project.str(), line->item.str(), hours, line->note.empty() ? "" : ", ",
                       line->note);
  }
};

/// Debit and credit in turn, for the lines that move any money.
std::vector<JournalSide> sides_of(const std::vector<InvoiceLine>& lines, const TimeZone& zone) {
  std::vector<JournalSide> sides;
  std::map<Interval, int> counts;
  for (const InvoiceLine& line : lines) {
    const std::string entry = fmt::format("{}/{}", zone.format(line.period.start, "%Y-%m"), ++counts[line.period]);
    if (line.cost.value_or(Money()).is_zero()) continue;
    for (const bool is_debit : {true, false}) sides.push_back({&line, zone.date(line.period.end - 1), entry, is_debit});
  }
  return sides;
}

/// In a journal a semicolon begins a comment, and two spaces end an account's name.
std::string plain(std::string_view text) { return join(words(replace_all(printable(text), ";", ",")), " "); }

}  // namespace

Table journal_table(const std::vector<InvoiceLine>& lines, const TimeZone& zone) {
  const auto amount = [](std::string_view name, std::string_view help) {
    return Column{name, Kind::money, help, Shown::always, true};
  };
  return tabulate<JournalSide>(
      {{{"date", Kind::text, "With --layout journal: the period's last day"},
        [](const JournalSide& s) -> Cell { return s.date; }},
       {{"entry", Kind::text, "The month and the line's number; its debit and its credit have the same"},
        [](const JournalSide& s) -> Cell { return s.entry; }},
       {{"account", Kind::text, "receivable:PAYER, revenue:KIND or credits:NAME"},
        [](const JournalSide& s) -> Cell { return s.account(); }},
       {amount("debit", "Or 0"), [](const JournalSide& s) -> Cell { return s.is_debit ? s.size() : 0; }},
       {amount("credit", "Or 0"), [](const JournalSide& s) -> Cell { return s.is_debit ? 0 : s.size(); }},
       {{"currency", Kind::text, "From the configuration"},
        [](const JournalSide& s) -> Cell { return s.line->currency; }},
       {{"reason", Kind::text, "What it is for"}, [](const JournalSide& s) -> Cell { return s.reason(); }},
       {{"source", Kind::text, "The file and line of the rate, the charge or the credit", Shown::wide},
        [](const JournalSide& s) -> Cell { return s.line->source; }},
       {{"charge", Kind::text, "", Shown::wide}, [](const JournalSide& s) -> Cell { return charge_of(*s.line); }},
       {shown(cluster, Shown::wide), [](const JournalSide& s) -> Cell { return s.line->cluster; }},
       {shown(project, Shown::wide), [](const JournalSide& s) -> Cell { return s.line->project; }},
       {{"pi", Kind::text, "", Shown::wide}, [](const JournalSide& s) -> Cell { return s.line->payer.pi; }},
       {{"institution", Kind::text, "", Shown::wide},
        [](const JournalSide& s) -> Cell { return s.line->payer.institution; }},
       {{"cost_code", Kind::text, "", Shown::wide},
        [](const JournalSide& s) -> Cell { return s.line->payer.cost_code; }}},
      sides_of(lines, zone));
}

std::string journal_text(const std::vector<InvoiceLine>& lines, const TimeZone& zone) {
  std::string text;
  for (const JournalSide& side : sides_of(lines, zone)) {
    if (side.is_debit) {
      const std::string& source = side.line->source;
      text += fmt::format("{} ({}) {}{}\n", side.date, side.entry, plain(side.reason()),
                          source.empty() ? "" : "  ; source: " + plain(source));
    }
    text += fmt::format("    {}  {} {}\n{}", plain(side.account().str()),
                        (side.is_debit ? side.size() : -side.size()).decimal(2, 2), side.line->currency,
                        side.is_debit ? "" : "\n");
  }
  return text;
}

}  // namespace gpuacct
