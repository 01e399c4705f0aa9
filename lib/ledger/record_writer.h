#pragma once

#include <map>
#include <span>
#include <string>

#include "record_tables.h"

namespace gpuacct {

/// Inserts the rows of one observation.
class RecordWriter {
 public:
  RecordWriter(Ledger& ledger, std::int64_t cluster, std::int64_t observation)
      : ledger_(ledger), owner_(Row() << cluster << observation) {}

  /// `rows` are of one table, and get the numbers from `first` on.
  void insert(std::int64_t first, std::span<const RecordRow> rows);

 private:
  void add_run(const Row& usage, Row& values);

  Ledger& ledger_;
  Row owner_;
  std::map<std::string, std::int64_t> groups_;  ///< The rows of `run_groups`, by the bytes of their values.
  std::string group_;
};

}  // namespace gpuacct
