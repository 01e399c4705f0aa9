#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gpuacct/config/config.h"
#include "gpuacct/ledger/closings.h"

namespace gpuacct {

/// The rules of the month's end. A closed month is never printed differently; whatever is found to be owed for it
/// later, priced with the tables frozen for it, goes on the next open month as adjustments, once.
/// Callers hold a Transaction.
class Books {
 public:
  /// Applies a configuration's tables to history that has just been loaded.
  using Prepare = std::function<void(Config&, std::vector<Cluster>&, Interval)>;

  /// A closed month's history, and the configuration to price it with.
  struct Past {
    Config config;
    std::vector<Cluster> clusters;
  };

  Books(Ledger& ledger, const Config& config, Prepare prepare);

  /// Null if the month is open.
  [[nodiscard]] const Closing* closing(std::string_view month) const;
  /// The configuration that it was closed with.
  Config frozen_config(const Closing& closing) { return thaw(closing, closing.terms); }
  Past as_closed(const Closing& closing) { return past(closing, frozen_config(closing)); }

  /// What the open month `period` carries for the closed months just before it.
  std::vector<InvoiceLine> adjustments_on(Interval period, Notes& notes);
  /// What would be added to those if the month were priced with the present configuration.
  std::vector<InvoiceLine> repricing(const Closing& closing, Notes& notes);

  /// `lines` must include adjustments_on(period).
  void close(const std::string& month, Interval period, const std::vector<InvoiceLine>& lines, Instant now);
  /// From now on the month is owed as the present configuration prices it.
  void reprice(const Closing& closing, Instant now);
  /// Only the latest closed month can be reopened.
  void reopen(const std::string& month, Instant now);

 private:
  Config thaw(const Closing& closing, std::int64_t terms);
  Past past(const Closing& closing, Config config);
  std::vector<InvoiceLine> owed(const Closing& closing, Config config, Notes& notes);
  [[nodiscard]] std::vector<const Closing*> closed_before(Interval period) const;

  Ledger& ledger_;
  const Config& config_;
  Prepare prepare_;
  std::vector<Closing> closings_;
};

}  // namespace gpuacct
