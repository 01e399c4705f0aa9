#include "gpuacct/migration/upgrade.h"

#include <array>
#include <ctime>

#include "format_1.h"
#include "format_2.h"
#include "format_3.h"

namespace gpuacct {
namespace {

void from_format_1(Ledger& ledger, Config config) {
  constexpr std::array tables{"clusters", "project_ids",   "requests", "usage",    "placements", "moves",
                              "coverage", "nodes",         "labels",   "readings", "peaks",      "frozen_files",
                              "closings", "invoice_lines", "events",   "state"};
  // Format 1 has no checksums, but checking its indexes finds most damage.
  if (Rows check = ledger.query("PRAGMA integrity_check(1)"); !check.next() || check.text(0) != "ok")
    ledger.fail_as_damaged("a table");
  for (const char* table : tables) ledger.script(fmt::format("ALTER TABLE {0} RENAME TO old_{0}", table));
  ledger.create_tables();
  ledger.script("INSERT INTO state SELECT * FROM old_state");

  format_1::add_frozen_former_names(ledger, config);
  Batches batches(ledger, config.terms.renamed);
  const format_1::NameBatches names = format_1::convert_history(ledger, batches, config.terms, {std::time(nullptr)});
  format_1::convert_closings(ledger, config, names, batches.last());
  for (const char* table : tables) ledger.script(fmt::format("DROP TABLE old_{}", table));
}

}  // namespace

void upgrade(Ledger& ledger, LedgerUse use, const Config& config) {
  if (ledger.format() == Ledger::present_format) return;
  if (use == LedgerUse::read) ledger.continue_on_copy();
  // Format 1 froze the whole configuration, passwords and all, so what is dropped is overwritten.
  ledger.script("PRAGMA secure_delete = ON");
  Transaction transaction(ledger, Transaction::Kind::write);
  // Another process may just have done it.
  if (ledger.format() == 1) from_format_1(ledger, config);
  if (ledger.format() == 2) from_format_2(ledger);
  if (ledger.format() == 3) from_format_3(ledger);
  transaction.commit();
}

}  // namespace gpuacct
