#pragma once

#include <optional>
#include <vector>

#include "gpuacct/accounts/accounts.h"
#include "gpuacct/books/invoices.h"

namespace gpuacct {

/// The lines of hours of clusters as they were read, with their audit.
Invoice hours_of(std::vector<Cluster> clusters, Config& config, const InvoiceQuestion& question);

/// The instant up to which every cluster has history, ignoring clusters that are over two days behind.
Instant end_of_history(const std::vector<Cluster>& clusters, Instant now);

/// Prices open months as `invoice` would.
class Months : public MonthSource {
 public:
  Months(const Config& config, Instant now) : config_(config), now_(now) {}

  PricedMonth price(Interval month) override { return price(month, false); }
  /// Prices a month that has not ended, up to `end_of_history`.
  PricedMonth so_far(Interval month) { return price(month, true); }

 protected:
  virtual std::vector<Cluster> read(Interval month, Notes& notes) = 0;
  virtual std::vector<InvoiceLine> adjustments_on(Interval month, Notes& notes) = 0;

  const Config& config_;
  Instant now_;

 private:
  PricedMonth price(Interval month, bool only_so_far);
};

class LedgerMonths final : public Months {
 public:
  LedgerMonths(Books& books, const Config& config, Instant now) : Months(config, now), books_(books) {}

  /// In the present time zone.
  [[nodiscard]] Interval month_of(const Closing& closing) const {
    return parse_month(closing.month, config_.terms.zone);
  }

  Instant first_instant() override;
  [[nodiscard]] bool has_all_records() const override { return true; }
  std::map<Symbol, Symbol> renamed() override { return books_.renamed(); }
  std::vector<Interval> closed_months() override;
  std::vector<InvoiceLine> closed_lines(Interval month) override;
  PricingBasis closed_basis(Interval month, bool is_adjusted) override;
  AccountTables closed_tables(Interval month, bool is_adjusted) override;

 private:
  std::vector<Cluster> read(Interval month, Notes& notes) override;
  std::vector<InvoiceLine> adjustments_on(Interval month, Notes& notes) override {
    return books_.adjustments_on(month, notes);
  }
  [[nodiscard]] const Closing& closing_of(Interval month) const;

  Books& books_;
  std::optional<Instant> first_;
};

/// Files and sources have no closed months.
class InputMonths final : public Months {
 public:
  /// `clusters` were read for some month, and show how far back the inputs go.
  InputMonths(const HistoryReader& read, const Config& config, Instant now, const std::vector<Cluster>& clusters);

  /// So that this month is not read again.
  void keep(Interval month, std::vector<Cluster> clusters, const Notes& of_reading) {
    kept_ = {month, std::move(clusters)};
    kept_notes_ = of_reading;
  }

  Instant first_instant() override { return first_; }
  [[nodiscard]] bool has_all_records() const override { return false; }
  std::map<Symbol, Symbol> renamed() override { return config_.terms.renamed; }
  std::vector<Interval> closed_months() override { return {}; }
  std::vector<InvoiceLine> closed_lines(Interval) override { return {}; }
  PricingBasis closed_basis(Interval, bool) override { return {}; }
  AccountTables closed_tables(Interval, bool) override { return {}; }

 private:
  std::vector<Cluster> read(Interval month, Notes& notes) override;
  std::vector<InvoiceLine> adjustments_on(Interval, Notes&) override { return {}; }

  const HistoryReader& read_;
  Instant first_ = distant_future;
  std::pair<Interval, std::vector<Cluster>> kept_;
  Notes kept_notes_;
};

}  // namespace gpuacct
