#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "gpuacct/audit/audit.h"
#include "gpuacct/books/books.h"
#include "gpuacct/books/preparation.h"

namespace gpuacct {

struct InvoiceQuestion : PeriodQuestion {
  enum class Purpose : std::uint8_t { print, explain, statement, audit, close, compare_with };

  Purpose purpose = Purpose::print;
  std::optional<std::string> split_by;
  Symbol item;  ///< If set, the notes are on this item alone.
};

/// A closed month that some lines of an invoice are for. It may be the invoice's own month.
struct ClosedMonth {
  std::string name;
  Interval period;
  std::vector<InvoiceLine> adjusted_charges;  ///< Its usage, fees and refunds after all adjustments.
};

/// The invoice of a period, and what it was made from.
struct Invoice {
  std::vector<InvoiceLine> lines;
  /// A closed month's has its clusters only if it is to be explained, or is for statements.
  PricingBasis basis;
  Audit audit;                                   ///< A closed month's has it only if that is the purpose.
  std::vector<Revision> revisions;               ///< Behind its adjustments, if it is to be explained.
  std::map<Symbol, Symbol> renamed;              ///< The present name of each cluster that had another.
  std::vector<ClosedMonth> closed_months;        ///< Only if it is for statements.
  std::optional<Instant> closed_at;              ///< Set if the lines are the frozen ones.
  std::int64_t format = Ledger::present_format;  ///< Of the ledger that froze them.
};

/// `2025-10` if the period is just that month; else empty.
std::string month_name(Interval period, const TimeZone& zone);

/// Reads files or sources for a period. Refunds and credits have it called again, for earlier months.
using HistoryReader = std::function<std::vector<Cluster>(Interval, Notes&)>;

/// Without a ledger. A whole month also has its one-off charges and its credits.
Invoice invoice_of(const HistoryReader& read, Config& config, const InvoiceQuestion& question);

/// From the ledger: a closed month's frozen lines, an open one's with the adjustments that it carries, or any other
/// period's priced anew. `config` is the one that the books have.
Invoice invoice_of(Books& books, Config& config, const InvoiceQuestion& question);

/// The lines of the closed months of the period, as they were billed. A month that is open makes it incomplete.
Invoice billed_in(Books& books, Config& config, const InvoiceQuestion& question);

/// Freezes a month that has ended and is open, unless its invoice is incomplete. Returns the lines as they will be
/// printed ever after.
std::vector<InvoiceLine> close_month(Books& books, Config& config, const InvoiceQuestion& question,
                                     const Signature& signature);

/// The ledger's clusters, and as gaps the sources that have never been collected.
std::vector<Cluster> stored_history(const Batches& batches, const Config& config, Interval period,
                                    const std::string& ledger_path, Notes& notes,
                                    ReadingsWanted readings = ReadingsWanted::none);

/// Says what has arrived for the closed months in `period` and is still to be billed.
void note_late_data(Books& books, Interval period, Notes& notes);

}  // namespace gpuacct
