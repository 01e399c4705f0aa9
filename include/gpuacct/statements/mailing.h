#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "gpuacct/output/table.h"
#include "gpuacct/statements/statement.h"

namespace gpuacct {

/// A statement with its files, and what became of its mail.
struct Issued {
  /// If a statement's addresses have different states, it has the one that is listed last here.
  enum class State : std::uint8_t { written, sent_before, would_send, sent, no_address, failed };

  Statement statement;
  std::string page;
  std::string csv;
  std::string path;  ///< Of the page; the CSV is beside it.
  std::vector<std::string> addresses;
  State state = State::written;
};

/// Mails each statement of the closed month to each of its addresses that the ledger has no record of, and records it
/// once the server has taken it. What could not be sent makes the result incomplete.
void send_statements(std::vector<Issued>& all, const Invoice& invoice, Ledger& ledger, const Config& config,
                     const Signature& signature, bool is_dry_run, Notes& notes);

Table statements_table(const std::vector<Issued>& all);

}  // namespace gpuacct
