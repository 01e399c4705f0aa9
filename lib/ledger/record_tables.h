#pragma once

#include <array>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "gpuacct/ledger/ledger.h"
#include "gpuacct/model/records.h"

namespace gpuacct {

/// Converts records to the rows of their tables, and back.

enum class RecordTable : std::uint8_t {
  usage,
  labels,
  nodes,
  placements,
  moves,
  project_ids,
  readings,
  peaks,
  witnesses
};

struct TableLayout {
  std::string_view name;
  std::string_view columns;  ///< After `number`, `cluster` and `observation`.
  std::size_t count;
};
const TableLayout& layout_of(RecordTable table);
RecordTable parse_record_table(std::string_view name);

struct RecordRow {
  RecordTable table = RecordTable::usage;
  Interval when;  ///< The time for which the row has to be read; all time if it is always needed.
  Row values;
};

/// It caches the requests and pools that it has met, so use it for only one transaction.
class RecordCodec {
 public:
  /// With `only_activity`, the readings of other gauges are passed over.
  explicit RecordCodec(Ledger& ledger, bool only_activity = false) : ledger_(ledger), only_activity_(only_activity) {}

  /// Adds any new requests to the ledger's table `requests`.
  std::vector<RecordRow> rows_of(const Records& records);
  /// Takes one row's values from `row`.
  void add_record(RecordTable table, RowReader& row, Records& records);

 private:
  std::int64_t id_of(const Request* request);
  const Request* request_at(std::int64_t id);
  Row row_of(const Run& run);
  Run run_in(RowReader& row);

  Ledger& ledger_;
  bool only_activity_;
  Row run_row_;  ///< A buffer for building each run's row, so that the row itself is allocated only once.
  std::unordered_map<const Request*, std::int64_t> ids_;
  std::unordered_map<std::int64_t, const Request*> requests_;
  std::map<std::string, std::vector<Pool>, std::less<>> pools_;
};

}  // namespace gpuacct
