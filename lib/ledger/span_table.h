#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/base/format.h"
#include "gpuacct/base/text.h"
#include "gpuacct/ledger/database.h"

namespace gpuacct {

/// A table of facts that each hold for an interval. Adding one unites it with the rows that state the same fact for
/// a time that touches its own.
class SpanTable {
 public:
  SpanTable(Database& database, std::string_view table, const std::vector<std::string_view>& columns)
      : database_(database),
        find_(fmt::format("SELECT rowid, start, end FROM {} WHERE {} = ? AND end >= ? AND start <= ?", table,
                          join(columns, " = ? AND "))),
        remove_(fmt::format("DELETE FROM {} WHERE rowid = ?", table)),
        insert_(fmt::format("INSERT INTO {} ({}, start, end) VALUES ({})", table, join(columns, ", "),
                            join(std::vector<std::string_view>(columns.size() + 2, "?"), ", "))) {}

  /// Rows up to `reach` away are united with it too; at -1, only those that overlap it.
  template <typename... Fact>
  void add(Interval when, Seconds reach, const Fact&... fact) {
    unite(when, reach, false, fact...);
  }
  /// Only a row with the same start is united with it.
  template <typename... Fact>
  void add_keeping_start(Interval when, const Fact&... fact) {
    unite(when, 0, true, fact...);
  }

 private:
  template <typename... Fact>
  void unite(Interval when, Seconds reach, bool keeps_start, const Fact&... fact) {
    std::vector<std::int64_t> absorbed;
    for (Rows rows = database_.query(find_, fact..., Interval{when.start - reach, when.end + reach}); rows.next();) {
      const Interval known = rows.interval(1);
      if (keeps_start && known.start != when.start) continue;
      if (known.start <= when.start && when.end <= known.end && absorbed.empty()) return;
      absorbed.push_back(rows.integer(0));
      when.widen(known);
    }
    for (const std::int64_t row : absorbed) database_.run(remove_, row);
    database_.run(insert_, fact..., when);
  }

  Database& database_;
  std::string find_;
  std::string remove_;
  std::string insert_;
};

}  // namespace gpuacct
