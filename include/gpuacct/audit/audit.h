#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gpuacct/base/notes.h"
#include "gpuacct/billing/invoice.h"
#include "gpuacct/model/cluster.h"
#include "gpuacct/products/filter.h"

/// Each figure against a second witness. A difference that no stated rule settles makes a result incomplete, unless
/// the operator has accepted it. A missing witness is no fault.
namespace gpuacct {

enum class Verdict : std::uint8_t { agrees, differs, no_witness };

std::string to_string(Verdict verdict);
Verdict parse_verdict(std::string_view name);

/// One figure of ours beside that of a witness.
struct AuditRow {
  AuditTest test = AuditTest::cards;
  Symbol cluster;
  std::string subject;  ///< Nodes, a project, a resource; empty if it is about the whole cluster.
  std::optional<Fraction> ours;
  std::optional<Fraction> theirs;
  std::string unit;     ///< Of both figures: `cards`, `hours`, a currency.
  std::string witness;  ///< Who gives `theirs`, in a few words.
  Verdict verdict = Verdict::agrees;
  /// A sentence that stands without the row and does not name the cluster: what differs and what to do, the rule that
  /// settled it, or the command that gives a witness. May be empty where the two simply agree.
  std::string note;
  std::string accepted;  ///< The operator's reason for a difference that is to stand.
  /// Set if every command is to print the note at this level, though nothing differs.
  std::optional<Notes::Level> caution;

  /// If this differs, only the list of holders is wrong, since counts use the node's own figure.
  bool is_of_holders = false;

  /// For the filters and for `accepted_differences`. A row that names no nodes, or no project, is about all of them.
  Symbol nodes;
  Symbol project;
  IntervalSet time;  ///< In which it differs; empty for all the time that was audited.

  [[nodiscard]] bool is_unsettled() const { return verdict == Verdict::differs && accepted.empty(); }
};

using Audit = std::vector<AuditRow>;

/// What exists and is held now. Both audits leave out the rows that the filter's projects and nodes rule out.
Audit audit_present(std::span<const Cluster> clusters, const Terms& terms, Instant now, const Filter& filter);

/// The same for a result that names no holders.
Audit audit_counts(std::span<const Cluster> clusters, const Terms& terms, Instant now, const Filter& filter);

/// The same for a list of holders. It does not check the cards of nodes that have no holder.
Audit audit_holders(std::span<const Cluster> clusters, const Terms& terms, Instant now, const Filter& filter);

/// What was held in a period.
Audit audit_period(std::span<const Cluster> clusters, Interval period, const Terms& terms, const Filter& filter);

/// Checks that the lines have payers, and that the tables have no typos.
Audit audit_lines(const PricingBasis& basis, const std::vector<InvoiceLine>& lines, const Filter& filter);

/// `audit_period` and `audit_lines` together, with the basis's own catalogue.
Audit audit_basis(const PricingBasis& basis, const std::vector<InvoiceLine>& lines);

/// Applies the filter to an audit that was made without it. With --project, it also hides the settled rows that could
/// name other projects' work.
void filter_audit(Audit& audit, Filter filter);

/// Makes the result incomplete for each difference that is not accepted.
void report_audit(const Audit& audit, Notes& notes);

/// By test, cluster and subject, with the nodes that have the same result in one row.
Audit for_reading(Audit audit);

}  // namespace gpuacct
