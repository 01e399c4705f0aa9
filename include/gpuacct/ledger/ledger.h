#pragma once

#include <cstdint>
#include <string>

#include "gpuacct/base/error.h"
#include "gpuacct/ledger/database.h"

namespace gpuacct {

/// The ledger exists, and nothing has been collected into it.
class EmptyLedger : public Error {
 public:
  explicit EmptyLedger(const std::string& path) : Error(path + ": the ledger is empty; 'gpuacct collect' fills it") {}
};

/// The SQLite file that keeps batches and closed months between runs; share/ledger.sql has its tables.
class Ledger : public Database {
 public:
  enum class Missing : std::uint8_t { refuse, create };
  static constexpr std::int64_t present_format = 4;

  /// Fails, and leaves the file untouched, if it is not a ledger, was written by a newer gpuacct, or is truncated. A
  /// ledger of an earlier format has to be migrated before use. A new file is readable only by its owner.
  Ledger(const std::string& path, Missing missing);

  std::int64_t format() { return number("PRAGMA user_version"); }
  /// Adds the present format's tables, empty.
  void create_tables();

  /// `what` is a part of the ledger, such as `batch 7`.
  [[noreturn]] void fail_as_damaged(std::string_view what, std::string_view or_else = {}) const;

  /// Small things that a command remembers between runs. Empty if there is nothing under the key.
  std::string recall(const std::string& key);
  void remember(const std::string& key, const std::string& value);

 private:
  void check_size();
};

}  // namespace gpuacct
