#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpuacct/billing/trace.h"
#include "gpuacct/books/closings.h"
#include "gpuacct/ledger/batches.h"

namespace gpuacct {

class ChangedMonths;

/// The rules of the month's end. A closed month is never printed differently. Whatever is found to be owed for it
/// later goes on the next open month as adjustments, once.
///
/// Late data is the price of all batches less the price of those that had been billed, both by this program and the
/// month's frozen terms. So a release that counts differently bills nothing again by itself.
///
/// It serves one Transaction, which the caller holds.
class Books {
 public:
  Books(Ledger& ledger, const Config& config);
  Books(const Books&) = delete;
  Books& operator=(const Books&) = delete;
  ~Books();

  Ledger& ledger() { return ledger_; }
  /// They are read on first use.
  const Batches& batches();
  [[nodiscard]] Rules rules() const { return {.gap_tolerance = config_.terms.gap_tolerance}; }
  /// The present name of each cluster that had another.
  std::map<Symbol, Symbol> renamed() { return batches().renamed(); }

  /// Those in force, the earliest month first.
  [[nodiscard]] std::vector<const Closing*> closed_months() const;
  /// Null if the month is open.
  [[nodiscard]] const Closing* closing(std::string_view month) const;
  /// The name of the month that carries what is owed for this one.
  [[nodiscard]] std::string next_open(const Closing& closing) const;

  /// The configuration that it was closed with.
  Config frozen_config(const Closing& closing) { return thawed(closing, closing.pricing); }
  /// The month's history and tables as a pricing had them.
  PricingBasis basis_of(const Closing& closing, const Pricing& pricing);

  /// The history and tables that give the month's lines after all adjustments, billed or not.
  PricingBasis adjusted_basis(const Closing& closing);
  /// The configuration that it was closed with, or last corrected to.
  Config adjusted_config(const Closing& closing) { return thawed(closing, settled(closing)); }
  /// How often the month was reopened after a statement of it had been sent.
  std::size_t revisions_of(std::string_view month);

  /// Its own lines and all adjustments that are recorded for it, carried or not.
  std::vector<InvoiceLine> recorded_lines(const Closing& closing);

  /// The month's usage, fees and refunds after all of its adjustments, billed or not.
  std::vector<InvoiceLine> adjusted_charges(const Closing& closing);

  /// What the open month `period` carries for the closed months just before it.
  std::vector<InvoiceLine> adjustments_on(Interval period, Notes& notes);
  /// The adjustments for this month that come from late data and have not been billed.
  std::vector<InvoiceLine> late_lines(const Closing& closing);
  /// The closings in force that carry adjustments for this one.
  std::vector<const Closing*> carriers_of(const Closing& closing);
  /// What led to the adjustments on a month, which is open if `carrier` is null.
  std::vector<Revision> revisions_on(Interval period, const Closing* carrier);

  /// What would be added to the adjustments if the month were priced with the present configuration.
  std::vector<InvoiceLine> repricing(const std::string& month, Notes& notes);
  /// Books the `repricing`, so that the month is owed as the present configuration prices it. It is an Error if that is
  /// incomplete.
  std::vector<InvoiceLine> reprice(const std::string& month, const Signature& signature, Notes& notes);

  /// It is an Error unless the month has ended and is open.
  void check_closable(const std::string& month, Interval period, Instant now) const;
  /// Freezes the month with the present configuration. `lines` are those of `basis` and of `adjustments_on`. Returns
  /// them as they will be printed ever after.
  std::vector<InvoiceLine> close(const std::string& month, const PricingBasis& basis,
                                 const std::vector<InvoiceLine>& lines, const Audit& audit, const Signature& signature);
  /// Only the latest closed month can be reopened.
  void reopen(const std::string& month, const Signature& signature);

 private:
  /// What has come for a closed month since it was last settled.
  struct Late {
    Pricing pricing;
    std::vector<InvoiceLine> lines;
    Notes history_notes;  ///< What is newly missing or in doubt.
    Notes pricing_notes;  ///< What newly has no price.
  };
  struct Repricing {
    std::vector<InvoiceLine> lines;
    std::optional<Late> late;  ///< Nothing if there is no late data, or if `lines` include it.
    Pricing pricing;
    FrozenFiles files;
  };

  [[nodiscard]] std::vector<const Closing*> closed_before(Interval period) const;
  [[nodiscard]] std::vector<const Adjustment*> adjustments_to(const Closing& closing) const;
  [[nodiscard]] const Closing* carrier_of(const Adjustment& adjustment, const Closing& closing) const;
  [[nodiscard]] Pricing settled(const Closing& closing) const;
  LedgerMark present_mark();

  Config thawed(const Closing& closing, const Pricing& pricing);
  PricingBasis basis_of(const Closing& closing, const Pricing& pricing, Config& config);
  const std::optional<Late>& late_data(const Closing& closing);
  std::vector<InvoiceLine> unbilled(const Closing& closing, Cause cause);
  Repricing work_out_repricing(const std::string& month, Notes& notes);
  void record(const Closing& closing, Cause cause, const Pricing& pricing, const std::vector<InvoiceLine>& lines);

  Ledger& ledger_;
  const Config& config_;
  std::vector<Closing> closings_;
  std::vector<Adjustment> adjustments_;
  std::optional<Batches> batches_;
  std::unique_ptr<ChangedMonths> changes_;
  std::map<std::int64_t, std::optional<Late>> late_;  ///< By closing.
};

}  // namespace gpuacct
