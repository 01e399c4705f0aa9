#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gpuacct/reports/check.h"
#include "gpuacct/reports/holders.h"
#include "gpuacct/reports/inventory.h"

/// What `top`, `dashboard` and `watch` look at: the rows of `inventory`, `holders` and `check`, and how old they are.
namespace gpuacct {

constexpr std::string_view files_source = "files";

/// How one source, or the files together, last answered.
struct SourceHealth {
  std::string name;
  std::optional<Instant> answered;  ///< When its clusters were read; nothing if they never were.
  std::vector<Symbol> clusters;
  std::string fault;     ///< Why the last attempt failed; empty if it did not.
  bool partial = false;  ///< It gave its nodes and holders, but not all that `check` looks at.

  [[nodiscard]] bool is_up() const { return fault.empty(); }
};

/// A source that is down keeps the clusters that it last gave. The rows point into `clusters`, so it is never copied.
struct Glance {
  Glance(std::vector<Cluster> read, std::vector<SourceHealth> health, const Terms& terms, const CheckOptions& options,
         Filter filter, Notes from_reading);
  Glance(const Glance&) = delete;
  Glance& operator=(const Glance&) = delete;

  /// The source that gave the cluster.
  [[nodiscard]] const SourceHealth& source_of(Symbol cluster) const;
  [[nodiscard]] bool is_stale(Symbol cluster) const { return !source_of(cluster).is_up(); }
  [[nodiscard]] bool all_up() const;

  Instant at;
  TimeZone zone;
  std::vector<Cluster> clusters;
  std::vector<SourceHealth> sources;
  Notes notes;
  std::vector<Stock> stocks;
  std::vector<Holder> holders;
  std::vector<ClusterFinding> findings;
};

Table sources_table(const std::vector<SourceHealth>& sources);

/// One row of a report, read by the names of its columns.
class NamedRow {
 public:
  NamedRow(const Table& table, const std::vector<Cell>& cells) : table_(&table), cells_(&cells) {}

  [[nodiscard]] const Cell& cell(std::string_view column) const { return cells_->at(table_->index_of(column)); }
  [[nodiscard]] std::optional<Fraction> number(std::string_view column) const;
  /// As a table shows it; not yet escaped.
  [[nodiscard]] std::string text(std::string_view column) const;
  /// Of a row of the inventory.
  [[nodiscard]] Counts counts() const;

 private:
  const Table* table_;
  const std::vector<Cell>* cells_;
};

std::vector<NamedRow> rows_of(const Table& table);
std::vector<NamedRow> rows_of(Table&&) = delete;

/// Two decimals at most, and `?` for what is unknown.
std::string figure(const std::optional<Fraction>& number);
std::string product_name(const Stock& stock);

enum class Use : std::uint8_t { allocated, part, free, unavailable, unknown };

/// Some of a node's cards or slices, all in one state.
struct Tiles {
  Use use = Use::unknown;
  std::int64_t count = 0;
  Symbol slice;  ///< The MIG profile; empty for cards.
};

/// The cards of a Stock, or its slices if it has some. They are sorted by use: the order is not that of the slots.
std::vector<Tiles> tiles_of(const Stock& stock);

/// Divides `length` among allocated, free, unavailable and unknown, so that nothing above zero is left unseen.
std::vector<Tiles> bar_of(const Counts& counts, std::int64_t length);

}  // namespace gpuacct
