#include "record_writer.h"

#include "gpuacct/base/format.h"

namespace gpuacct {

void RecordWriter::insert(std::int64_t first, std::span<const RecordRow> rows) {
  const RecordTable table = rows.front().table;
  Row values;
  for (const RecordRow& row : rows) {
    values << first++;
    table == RecordTable::usage ? add_run(row.values, values) : void(values << owner_ << row.values);
  }
  if (table == RecordTable::usage) {
    ledger_.insert("runs", "number, start, end, project, workload, uid, user, nodes, request, submitted, run_group",
                   values);
  } else {
    const TableLayout& layout = layout_of(table);
    ledger_.insert(layout.name, fmt::format("number, cluster, observation, {}", layout.columns), values);
  }
}

/// Splits a row of the view `usage` between the tables `runs` and `run_groups`, whose columns alternate in it.
void RecordWriter::add_run(const Row& usage, Row& values) {
  RowReader row(usage);
  values.append(row.values(6));  // From start to user.
  group_ = row.values(1);        // The partition.
  values.append(row.values(2));  // The nodes and the request.
  group_ += row.values(4);       // From stopped to state.
  values.append(row.values(1));  // When it was submitted.
  group_ += row.values(2);       // The zone and the marks.
  std::int64_t& id = groups_[group_];
  if (id == 0) {
    ledger_.insert("run_groups", "cluster, observation, partition, stopped, ending, qos, state, zone_offset, marks",
                   Row(owner_).append(group_));
    id = ledger_.number("SELECT last_insert_rowid()");
  }
  values << id;
}

}  // namespace gpuacct
