#pragma once

#include <set>
#include <string>
#include <vector>

#include "gpuacct/audit/audit.h"
#include "gpuacct/billing/invoice.h"
#include "gpuacct/config/frozen.h"
#include "gpuacct/ledger/events.h"

namespace gpuacct {

/// The ledger's record of closed months. Whatever is read is checked, and damage is an Error. Callers hold a
/// Transaction.

/// What a month was priced from.
struct Pricing {
  LedgerMark mark;
  std::int64_t terms = 0;   ///< The frozen files.
  BatchId names_until = 0;  ///< It knew the names that projects had been given up to this batch.
  std::string hosts;        ///< As `hosts_used` gave them.
};

struct Closing {
  std::int64_t id = 0;
  std::string month;
  Interval period;
  Instant closed_at;
  std::string split_by;
  /// It carries the adjustments of the closed months from this instant until its own start.
  Instant carries_from;
  Pricing pricing;  ///< Its mark has the event of this closing.
  std::int64_t lines_checksum = 0;
  std::int64_t audit_checksum = 0;
  std::int64_t format = Ledger::present_format;  ///< Of the ledger when it was closed.
  bool is_reopened = false;

  /// True if it was made after the other, and carried what was then owed for that.
  [[nodiscard]] bool settles(const Closing& other) const {
    return id > other.id && carries_from <= other.period.start && other.period.start < period.start;
  }
};

/// Lines that were found to be owed for a closed month, and what the month is priced from once they are billed.
struct Adjustment {
  std::int64_t id = 0;
  std::int64_t closing = 0;
  Cause cause = Cause::late_data;
  bool is_traced = true;  ///< Its lines are the difference between its pricing and the month's one before.
  Pricing pricing;
  std::int64_t lines_checksum = 0;
};

/// In the order in which they were made, reopened ones too.
std::vector<Closing> read_closings(Ledger& ledger);
std::vector<Adjustment> read_adjustments(Ledger& ledger);

std::vector<InvoiceLine> lines_of(Ledger& ledger, const Closing& closing);
/// `closing` is the one that it adjusts.
std::vector<InvoiceLine> lines_of(Ledger& ledger, const Adjustment& adjustment, const Closing& closing);

/// Empty for a month that was closed by a release without audits.
Audit audit_of(Ledger& ledger, const Closing& closing);

/// These give the record its id and its checksum, and post the lines.
void record_closing(Ledger& ledger, Closing& closing, const std::vector<InvoiceLine>& lines, const Audit& audit);
void record_adjustment(Ledger& ledger, Adjustment& adjustment, const std::vector<InvoiceLine>& lines);

/// A statement of a closed month that a mail server has taken.
struct Mailing {
  std::int64_t closing = 0;
  std::string statement;  ///< Its number.
  std::string address;

  friend auto operator<=>(const Mailing&, const Mailing&) = default;
};
std::set<Mailing> read_mailings(Ledger& ledger);
void record_mailing(Ledger& ledger, const Mailing& mailing, const Signature& signature);

/// Returns their id, which is that of earlier ones if they are the same.
std::int64_t record_terms(Ledger& ledger, const FrozenFiles& files);
FrozenFiles read_terms(Ledger& ledger, std::int64_t id);

}  // namespace gpuacct
