#include "gpuacct/ledger/checked_table.h"

#include <algorithm>

#include "gpuacct/base/format.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

std::size_t count_of(std::string_view columns) {
  return static_cast<std::size_t>(std::ranges::count(columns, ',')) + 1;
}

}  // namespace

std::string insert_into(std::string_view table, std::string_view columns) {
  return fmt::format("INSERT INTO {} ({}) VALUES ({})", table, columns,
                     join(std::vector<std::string_view>(count_of(columns), "?"), ", "));
}

CheckedTable::CheckedTable(std::string_view name, std::string_view columns)
    : name_(name),
      count_(count_of(columns)),
      insert_(insert_into(name, fmt::format("rowid, {}, checksum", columns))),
      select_(fmt::format("SELECT checksum, rowid, {} FROM {} WHERE rowid BETWEEN ? AND ?", columns, name)) {}

std::int64_t CheckedTable::size(Ledger& ledger) const {
  // SQLite keeps the highest row number in a separate table, which reveals rows lost from the end.
  const std::int64_t numbered = ledger.number("SELECT seq FROM sqlite_sequence WHERE name = ?", name_);
  if (numbered != ledger.number("SELECT max(rowid) FROM " + name_)) ledger.fail_as_damaged("the table " + name_);
  return numbered;
}

std::int64_t CheckedTable::add(Ledger& ledger, const Row& row) const {
  const std::int64_t number = size(ledger) + 1;
  Row whole;
  whole << number << row;
  ledger.run(insert_, whole, whole.checksum());
  return number;
}

void CheckedTable::read(Ledger& ledger, std::int64_t first, std::int64_t last,
                        const std::function<void(std::int64_t, std::string_view)>& visit) const {
  const auto refuse = [&] { ledger.fail_as_damaged(fmt::format("row {} of the table {}", first, name_)); };
  Row row;
  for (Rows rows = ledger.query(select_, first, last); rows.next(); ++first) {
    row.clear();
    rows.add_to(row, 1);
    RowReader reader(row);
    if (row.checksum() != rows.integer(0) || reader.integer() != first) refuse();
    visit(first, reader.values(count_));
  }
  if (first <= last) refuse();
}

Row CheckedTable::at(Ledger& ledger, std::int64_t number) const {
  Row row;
  read(ledger, number, number, [&](std::int64_t, std::string_view values) { row = Row(values); });
  return row;
}

void CheckedTable::each(Ledger& ledger, std::size_t known,
                        const std::function<void(std::int64_t, RowReader)>& visit) const {
  read(ledger, static_cast<std::int64_t>(known) + 1, size(ledger),
       [&](std::int64_t number, std::string_view values) { visit(number, RowReader(values)); });
}

}  // namespace gpuacct
