#pragma once

#include <cstdint>
#include <string>

#include "gpuacct/ledger/database.h"

namespace gpuacct {

/// The SQLite file that keeps history between runs; share/ledger.sql has its tables.
class Ledger : public Database {
 public:
  enum class Missing : std::uint8_t { refuse, create };

  /// A file that is not a ledger, or that a newer gpuacct wrote, is refused untouched.
  Ledger(const std::string& path, Missing missing);

  /// Small things that a command remembers between runs. Empty if there is nothing under the key.
  std::string recall(const std::string& key);
  void remember(const std::string& key, const std::string& value);
};

}  // namespace gpuacct
