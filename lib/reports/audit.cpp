#include "gpuacct/reports/audit.h"

#include "columns.h"

namespace gpuacct {

using namespace columns;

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
       {{"unit", Kind::text, "Of both figures", Shown::wide}, [](const Row& r) -> Cell { return r.unit; }},
       {{"note", Kind::text, "What differs, the rule that settled it, or how to get a witness", Shown::wide},
        [](const Row& r) -> Cell { return r.note; }},
       {{"accepted", Kind::text, "The operator's reason for a difference that is to stand", Shown::wide},
        [](const Row& r) -> Cell { return r.accepted; }}},
      audit);
}

}  // namespace gpuacct
