#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <unordered_set>
#include "gpuacct/base/interval.h"
#include "gpuacct/base/symbol.h"

namespace gpuacct {

/// Who pays for a project.
struct Payer {
  Symbol pi;
  Symbol institution;
  Symbol cost_code;
  Symbol project_id;  ///< Where the platform has one beside the name.

  [[nodiscard]] bool is_named() const { return !pi.empty() || !institution.empty() || !cost_code.empty(); }
  friend auto operator<=>(const Payer&, const Payer&) = default;
};

/// One of several payers of a project, with its part of every charge.
struct Stake {
  Payer payer;
  Fraction share = 1;

  friend auto operator<=>(const Stake&, const Stake&) = default;
};
/// Two or more, in order, whose shares add up to 1.
using Stakes = std::vector<Stake>;

struct ProjectEntry {
  std::string origin;
  Symbol project;
  Symbol cluster;  ///< Empty for all.
  Interval when;
  Payer payer;
  std::optional<bool> billable;
  std::optional<Fraction> discount;       ///< From 0 to 1.
  std::optional<Fraction> bare_discount;  ///< The number as written, if it had no percent sign.
  std::optional<Fraction> share;          ///< From 0 to 1.
  Symbol project_class;
  std::vector<std::string> emails;
  std::optional<Instant> first_invoice;  ///< The month in which its payer was first billed, if history lacks it.
};

/// True if `others` together state every field that `entry` states.
bool is_replaced(const ProjectEntry& entry, const std::vector<const ProjectEntry*>& others);

/// What is taken off a project's charges.
struct Relief {
  bool billable = true;
  Symbol waived;  ///< If that is why it is not billable: the state in which the job ended.
  Fraction discount;
};

/// Who pays for a project at some time, and how much of the price.
struct Liability {
  Payer payer;                     ///< The first, if there are several.
  const Stakes* stakes = nullptr;  ///< Null for one payer. Equal lists share one copy, which is never freed.
  Relief relief;
  Symbol project_class;
  Interval holds;  ///< The time in which none of this changes.
};

/// The stakes, or without any the one payer's.
Stakes stakes_of(const Payer& payer, const Stakes* stakes);

class ProjectTable {
 public:
  ProjectTable() = default;
  /// Refuses entries that contradict each other at one time, shares that do not total 100%, and discounts that are
  /// written on two scales.
  explicit ProjectTable(std::vector<ProjectEntry> entries);

  /// A table with other entries, which keeps what this one has learned.
  [[nodiscard]] ProjectTable with_entries(std::vector<ProjectEntry> entries) const;

  /// Adds a payer from outside the table, such as ColdFront. The table's entries override it, and may name the project
  /// by its id or by another name that this id has had.
  void learn(Symbol cluster, Symbol project, const Payer& payer);

  /// Lets an entry match one of the cluster's `projects` in another letter case, unless two of those, or two names in
  /// the table, differ only so.
  void match_any_case(Symbol cluster, const std::unordered_set<Symbol>& projects);

  [[nodiscard]] const std::vector<ProjectEntry>& entries() const { return entries_; }
  /// Each field from the entry that states it at that time; one for the cluster comes before one for all.
  [[nodiscard]] Liability liability(Symbol cluster, Symbol project, Instant at) const;
  /// The time after an entry that names a payer has ended, in which no later one takes its place.
  [[nodiscard]] IntervalSet lapsed(Symbol cluster, Symbol project) const;
  /// True if any entry for the cluster names a payer.
  [[nodiscard]] bool names_payers(Symbol cluster) const;
  /// Those that are about the project at some time.
  [[nodiscard]] std::vector<const ProjectEntry*> entries_of(Symbol cluster, Symbol project) const;

 private:
  std::vector<ProjectEntry> entries_;
  std::unordered_map<Symbol, std::vector<std::size_t>> by_project_;
  std::map<std::pair<Symbol, Symbol>, Payer> learned_;
  std::map<std::pair<Symbol, Symbol>, std::set<Symbol>> names_by_id_;
  /// The table's spelling of a cluster's project, where the letter case differs.
  std::map<std::pair<Symbol, Symbol>, Symbol> spellings_;
};

}  // namespace gpuacct
