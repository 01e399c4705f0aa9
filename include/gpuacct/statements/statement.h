#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gpuacct/accounts/name_index.h"
#include "gpuacct/books/invoices.h"

namespace gpuacct {

/// Who gets a statement.
enum class Addressee : std::uint8_t { pi, institution, cost_code, project };
const std::vector<std::string>& addressee_names();

/// What one payer owes for a month. It has nothing of any other payer's.
struct Statement {
  struct Workload {
    Symbol cluster;
    Symbol project;
    std::string name;
    Symbol user;
    Interval when = no_time;
    Fraction gpu_hours;  ///< Of the whole workload.
    Fraction cost;       ///< The payer's share, after discounts.
  };

  std::string payer;
  /// The month and a hash of the payer's name, so it depends on no other payer. A revised statement has a suffix.
  std::string number;
  std::vector<InvoiceLine> lines;
  std::map<Instant, Fraction> cost_by_day;
  std::vector<Workload> largest;  ///< The costliest first.

  /// Nothing if a line has no price.
  [[nodiscard]] std::optional<Money> total() const;
  /// Its number and its payer, in letters, digits, dots and hyphens.
  [[nodiscard]] std::string file_stem() const;
};

/// The invoice's lines by payer. A sponsor gets one of its own for what it pays for others. Money that nobody of that
/// kind pays makes the result incomplete. `revision` counts the earlier closings of the month that were sent.
std::vector<Statement> statements_of(const Invoice& invoice, Addressee by, std::size_t revision, Notes& notes);

/// One page, which needs no other file.
std::string page_of(const Statement& statement, const Invoice& invoice, Instant now, bool is_complete);
std::string csv_of(const Statement& statement);
/// A few lines for the body of a mail.
std::string summary_of(const Statement& statement, const Invoice& invoice);

/// The addresses that every one of its lines names, so that nobody sees what is not theirs; else its one PI, if that is
/// an address. They are those of the present tables.
/// `entry_names` is the index of the projects table.
std::vector<std::string> addresses_of(const Statement& statement, const Config& config, const NameIndex& entry_names);

}  // namespace gpuacct
