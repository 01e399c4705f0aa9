#include "gpuacct/reports/balance.h"

#include "columns.h"

namespace gpuacct {
namespace {

using namespace columns;

Cell cell_of(const std::optional<Money>& money) { return money ? Cell(money->amount()) : Cell(); }
Cell cell_of(Instant at) { return at == distant_past || at == distant_future ? Cell() : Cell(at); }

}  // namespace

Table balance_table(const std::vector<Balance>& balances) {
  using Row = Balance;
  return tabulate<Row>(
      {{{"name", Kind::text, "Of the credit or the budget"}, [](const Row& r) -> Cell { return r.name; }},
       {{"kind", Kind::text, "credit or budget"},
        [](const Row& r) -> Cell { return r.kind == Row::Kind::credit ? "credit" : "budget"; }},
       {{"holder", Kind::text, "Whose it is"}, [](const Row& r) -> Cell { return r.holder; }},
       {{"amount", Kind::money, "For its month, its year or its dates"},
        [](const Row& r) { return cell_of(r.amount); }},
       {{"used", Kind::money, "Drawn on a credit; owed before credits, for a budget. Null if it is not known"},
        [](const Row& r) { return cell_of(r.used); }},
       {{"left", Kind::money, "Negative for a budget that is exceeded"},
        [](const Row& r) { return cell_of(r.left()); }},
       {{"forecast", Kind::money,
         "What will have been used by the end of its period; without an end, by the month's end", Shown::optional},
        [](const Row& r) { return cell_of(r.forecast); }},
       {{"runs_out", Kind::time, "When nothing will be left; null if that is not before its end", Shown::optional},
        [](const Row& r) -> Cell { return r.runs_out; }},
       {{"currency", Kind::text, "From the configuration", Shown::optional},
        [](const Row& r) -> Cell { return r.currency; }},
       {{"from", Kind::time, "The start of the time that the amount is for", Shown::wide},
        [](const Row& r) { return cell_of(r.period.start); }},
       {{"until", Kind::time, "Its end; null if it has none", Shown::wide},
        [](const Row& r) { return cell_of(r.period.end); }},
       {{"note", Kind::text, "Says if it is used up, or not in force", Shown::optional},
        [](const Row& r) -> Cell { return r.note; }}},
      balances);
}

}  // namespace gpuacct
