#include "audit_rows.h"

#include "gpuacct/base/format.h"
#include "gpuacct/ledger/checked_table.h"

namespace gpuacct {
namespace {

constexpr std::string_view columns =
    "test, cluster, subject, ours, theirs, unit, witness, verdict, note, accepted, nodes, project";

std::optional<std::string> figure_text(const std::optional<Fraction>& figure) {
  return figure ? std::optional(figure->exact()) : std::nullopt;
}

AuditRow read_row(RowReader& values) {
  const auto figure = [&] {
    return values.take_null() ? std::nullopt : std::optional(Fraction::from_exact(values.text()));
  };
  AuditRow row;
  row.test = parse_audit_test(values.text());
  row.cluster = values.symbol();
  row.subject = values.text();
  row.ours = figure();
  row.theirs = figure();
  row.unit = values.text();
  row.witness = values.text();
  row.verdict = parse_verdict(values.text());
  row.note = values.text();
  row.accepted = values.text();
  row.nodes = values.symbol();
  row.project = values.symbol();
  return row;
}

}  // namespace

std::int64_t write_audit(Ledger& ledger, std::int64_t closing, const Audit& audit) {
  const std::string insert = insert_into("audit_rows", fmt::format("closing, number, {}", columns));
  Row all;
  std::int64_t number = 0;
  for (const AuditRow& row : audit) {
    const Row values = Row() << to_string(row.test) << row.cluster << row.subject << figure_text(row.ours)
                             << figure_text(row.theirs) << row.unit << row.witness << to_string(row.verdict) << row.note
                             << row.accepted << row.nodes << row.project;
    ledger.run(insert, closing, ++number, values);
    all << values;
  }
  return all.checksum();
}

Audit audit_of(Ledger& ledger, const Closing& closing) {
  Row all;
  for (Rows rows = ledger.query(fmt::format("SELECT {} FROM audit_rows WHERE closing = ? ORDER BY number", columns),
                                closing.id);
       rows.next();) {
    rows.add_to(all, 0);
  }
  if (all.checksum() != closing.audit_checksum) ledger.fail_as_damaged(fmt::format("the audit of {}", closing.month));
  Audit audit;
  for (RowReader values(all); !values.at_end();) audit.push_back(read_row(values));
  return audit;
}

}  // namespace gpuacct
