#pragma once

#include <functional>
#include <string>

#include "gpuacct/ledger/ledger.h"

namespace gpuacct {

/// An append-only table whose rows are numbered from 1, each with a checksum. Reading throws an Error if a row has
/// changed or is missing.
class CheckedTable {
 public:
  /// `columns` is a comma-separated list, without the number and the checksum.
  CheckedTable(std::string_view name, std::string_view columns);

  /// Returns the new row's number.
  std::int64_t add(Ledger& ledger, const Row& row) const;
  [[nodiscard]] std::int64_t size(Ledger& ledger) const;
  [[nodiscard]] Row at(Ledger& ledger, std::int64_t number) const;
  /// Visits the rows after the first `known`, with their numbers.
  void each(Ledger& ledger, std::size_t known, const std::function<void(std::int64_t, RowReader)>& visit) const;

 private:
  void read(Ledger& ledger, std::int64_t first, std::int64_t last,
            const std::function<void(std::int64_t, std::string_view)>& visit) const;

  std::string name_;
  std::size_t count_;
  std::string insert_;
  std::string select_;
};

/// `INSERT INTO table (columns) VALUES (?, ...)`.
std::string insert_into(std::string_view table, std::string_view columns);

}  // namespace gpuacct
