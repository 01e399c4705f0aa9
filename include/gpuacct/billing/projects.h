#pragma once

#include <map>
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
};

struct ProjectEntry {
  std::string origin;
  Symbol project;
  Symbol cluster;  ///< Empty for all.
  Interval when;
  Payer payer;
  bool billable = true;
  Fraction discount;  ///< From 0 to 1.
};

/// What is taken off a project's charges during some time.
struct Relief {
  bool billable = true;
  Fraction discount;
  Instant until = distant_future;  ///< It is the same until then.
};

class ProjectTable {
 public:
  ProjectTable() = default;
  /// Refuses entries that give one project two payers or two discounts at one time.
  explicit ProjectTable(std::vector<ProjectEntry> entries);

  /// Adds what is known of a project from elsewhere. Entries come before it, and may name the project by its id.
  void learn(Symbol cluster, Symbol project, const Payer& payer) { learned_[{cluster, project}] = payer; }

  [[nodiscard]] const std::vector<ProjectEntry>& entries() const { return entries_; }
  /// Each field from the latest entry in the period that states it; an entry for the cluster comes first.
  [[nodiscard]] Payer payer(Symbol cluster, Symbol project, Interval period) const;
  [[nodiscard]] Relief relief(Symbol cluster, Symbol project, Instant at) const;

 private:
  [[nodiscard]] std::vector<const ProjectEntry*> entries_of(Symbol cluster, Symbol project) const;

  std::vector<ProjectEntry> entries_;
  std::unordered_map<Symbol, std::vector<std::size_t>> by_project_;
  std::map<std::pair<Symbol, Symbol>, Payer> learned_;
};

}  // namespace gpuacct
