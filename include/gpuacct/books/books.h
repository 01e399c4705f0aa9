#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gpuacct/books/closings.h"
#include "gpuacct/config/config.h"

namespace gpuacct {

/// The rules of the month's end. A closed month is never printed differently; whatever is found to be owed for it
/// later, priced with the tables frozen for it, goes on the next open month as adjustments, once.
/// Callers hold a Transaction.
class Books {
 public:
  /// Applies a configuration's tables to history that has just been loaded.
  using Prepare = std::function<void(Config&, std::vector<Cluster>&, Interval)>;

  Books(Ledger& ledger, const Config& config, Prepare prepare);

  /// Null if the month is open.
  [[nodiscard]] const Closing* closing(std::string_view month) const;
  /// The name of the month that carries what is owed for this one.
  [[nodiscard]] std::string next_open(const Closing& closing) const;
  /// The configuration that it was closed with.
  Config frozen_config(const Closing& closing) { return thaw(closing, closing.tables_id); }
  /// The month's history as it is now, with the tables that it was closed with, or those that it was repriced with.
  PricingBasis as_closed(const Closing& closing) { return basis(closing, closing.tables_id); }
  PricingBasis in_force(const Closing& closing) { return basis(closing, closing.tables_id_in_force); }

  /// What the open month `period` carries for the closed months just before it.
  std::vector<InvoiceLine> adjustments_on(Interval period, Notes& notes);
  /// The part of that which is for this month, and comes of data that arrived after it was closed.
  std::vector<InvoiceLine> late_lines(const Closing& closing);
  /// What would be added to the adjustments if the month were priced with the present configuration.
  std::vector<InvoiceLine> repricing(const std::string& month, Notes& notes) {
    return work_out_repricing(month, notes).lines;
  }

  /// Freezes a month that has ended and is open, unless `work_out` leaves the notes incomplete. Its lines must
  /// include adjustments_on(period). Returns them as they will be printed ever after.
  std::vector<InvoiceLine> close(const std::string& month, Interval period, Instant now, const Notes& notes,
                                 const std::function<std::vector<InvoiceLine>()>& work_out);
  /// Books the repricing, unless it is incomplete: from now on the month is owed as the present configuration has it.
  std::vector<InvoiceLine> reprice(const std::string& month, Instant now, Notes& notes);
  /// Only the latest closed month can be reopened.
  void reopen(const std::string& month, Instant now);

 private:
  /// What is owed for a closed month and has not been billed, by its cause.
  struct Due {
    std::vector<InvoiceLine> late;
    std::vector<InvoiceLine> corrections;
  };
  struct Repricing {
    std::vector<InvoiceLine> lines;
    FrozenFiles files;
  };

  Repricing work_out_repricing(const std::string& month, Notes& notes);
  Config thaw(const Closing& closing, std::int64_t tables_id);
  PricingBasis basis(const Closing& closing, Config& config, std::optional<std::int64_t> tables_id);
  PricingBasis basis(const Closing& closing, std::int64_t tables_id);
  Due due(const Closing& closing, Notes& notes);
  [[nodiscard]] std::vector<const Closing*> closed_before(Interval period) const;

  Ledger& ledger_;
  const Config& config_;
  Prepare prepare_;
  std::vector<Closing> closings_;
};

}  // namespace gpuacct
