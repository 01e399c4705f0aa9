#include "gpuacct/billing/projects.h"

#include <algorithm>

#include "gpuacct/base/error.h"

namespace gpuacct {
namespace {

constexpr auto payer_fields = {&Payer::pi, &Payer::institution, &Payer::cost_code};

bool contradict(const ProjectEntry& left, const ProjectEntry& right) {
  if (left.cluster != right.cluster || !left.when.overlaps(right.when)) return false;
  const auto differs = [&](Symbol Payer::* field) {
    return !(left.payer.*field).empty() && !(right.payer.*field).empty() && left.payer.*field != right.payer.*field;
  };
  return std::ranges::any_of(payer_fields, differs) ||
         (!left.discount.is_zero() && !right.discount.is_zero() && left.discount != right.discount);
}

}  // namespace

ProjectTable::ProjectTable(std::vector<ProjectEntry> entries) : entries_(std::move(entries)) {
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    const ProjectEntry& entry = entries_[index];
    auto& others = by_project_[entry.project];
    for (const std::size_t other : others) {
      if (!contradict(entries_[other], entry)) continue;
      fail(
          "{}: this entry and the one at {} give {} different payers or discounts at one time; remove one or give "
          "them dates that do not overlap",
          entry.origin, entries_[other].origin, entry.project.str());
    }
    others.push_back(index);
  }
}

/// The entry that counts for most comes last.
std::vector<const ProjectEntry*> ProjectTable::entries_of(Symbol cluster, Symbol project) const {
  std::vector<const ProjectEntry*> found;
  const auto add = [&](Symbol name) {
    if (!by_project_.contains(name)) return;
    for (const std::size_t index : by_project_.at(name)) {
      if (entries_[index].cluster.empty() || entries_[index].cluster == cluster) found.push_back(&entries_[index]);
    }
  };
  if (const auto known = learned_.find({cluster, project}); known != learned_.end()) add(known->second.project_id);
  add(project);
  std::ranges::stable_sort(found, {},
                           [](const ProjectEntry* e) { return std::pair(!e->cluster.empty(), e->when.start); });
  return found;
}

Payer ProjectTable::payer(Symbol cluster, Symbol project, Interval period) const {
  const auto known = learned_.find({cluster, project});
  Payer payer = known != learned_.end() ? known->second : Payer();
  for (const ProjectEntry* entry : entries_of(cluster, project)) {
    for (const auto field : payer_fields) {
      if (entry->when.overlaps(period) && !(entry->payer.*field).empty()) payer.*field = entry->payer.*field;
    }
  }
  return payer;
}

Relief ProjectTable::relief(Symbol cluster, Symbol project, Instant at) const {
  Relief relief;
  for (const ProjectEntry* entry : entries_of(cluster, project)) {
    if (entry->billable && entry->discount.is_zero()) continue;
    for (const Instant change : {entry->when.start, entry->when.end}) {
      if (change > at) relief.until = std::min(relief.until, change);
    }
    if (!entry->when.contains(at)) continue;
    relief.billable = relief.billable && entry->billable;
    if (!entry->discount.is_zero()) relief.discount = entry->discount;
  }
  return relief;
}

}  // namespace gpuacct
