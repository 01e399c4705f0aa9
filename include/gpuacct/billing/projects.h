#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "gpuacct/base/interval.h"
#include "gpuacct/base/symbol.h"

namespace gpuacct {

/// Who pays for a project.
struct Payer {
  Symbol pi;
  Symbol institution;
  Symbol cost_code;
  Symbol project_id;  ///< Where the platform has one beside the name.

  friend auto operator<=>(const Payer&, const Payer&) = default;
};

struct ProjectEntry {
  std::string origin;
  Symbol project;
  Symbol cluster;  ///< Empty for all.
  Interval when;
  Payer payer;
  std::optional<bool> billable;
  std::optional<Fraction> discount;       ///< From 0 to 1.
  std::optional<Fraction> bare_discount;  ///< The number as written, if it had no percent sign.
};

/// True if `others` together state every field that `entry` states.
bool is_replaced(const ProjectEntry& entry, const std::vector<const ProjectEntry*>& others);

/// What is taken off a project's charges.
struct Relief {
  bool billable = true;
  Fraction discount;
};

/// Who pays for a project at some time, and how much of the price.
struct Liability {
  Payer payer;
  Relief relief;
  Interval holds;  ///< It is the same throughout.
};

class ProjectTable {
 public:
  ProjectTable() = default;
  /// Refuses entries that contradict each other at one time, and discounts that are written on two scales.
  explicit ProjectTable(std::vector<ProjectEntry> entries);

  /// Adds what is known of a project from elsewhere. Entries come before it, and may name the project by its id, or
  /// by another name that has had this id.
  void learn(Symbol cluster, Symbol project, const Payer& payer);

  [[nodiscard]] const std::vector<ProjectEntry>& entries() const { return entries_; }
  /// Each field from the entry that states it at that time; one for the cluster comes before one for all.
  [[nodiscard]] Liability liability(Symbol cluster, Symbol project, Instant at) const;

 private:
  [[nodiscard]] std::vector<const ProjectEntry*> entries_of(Symbol cluster, Symbol project) const;

  std::vector<ProjectEntry> entries_;
  std::unordered_map<Symbol, std::vector<std::size_t>> by_project_;
  std::map<std::pair<Symbol, Symbol>, Payer> learned_;
  std::map<std::pair<Symbol, Symbol>, std::set<Symbol>> names_by_id_;
};

}  // namespace gpuacct
