#include "gpuacct/billing/projects.h"

#include <algorithm>
#include <mutex>
#include <tuple>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/time.h"

namespace gpuacct {
namespace {

constexpr auto payer_fields = {&Payer::pi, &Payer::institution, &Payer::cost_code};

bool contradict(const ProjectEntry& left, const ProjectEntry& right) {
  if (left.cluster != right.cluster || !left.when.overlaps(right.when)) return false;
  const auto differs = [&](Symbol Payer::* field) {
    return !(left.payer.*field).empty() && !(right.payer.*field).empty() && left.payer.*field != right.payer.*field;
  };
  const auto both_differ = [](const auto& one, const auto& other) { return one && other && one != other; };
  const bool classes_differ =
      !left.project_class.empty() && !right.project_class.empty() && left.project_class != right.project_class;
  return (!(left.share && right.share) && std::ranges::any_of(payer_fields, differs)) || classes_differ ||
         both_differ(left.discount, right.discount) || both_differ(left.billable, right.billable);
}

/// `entries` are those with a share, of one project and for one cluster or all.
void refuse_partial_shares(const std::vector<const ProjectEntry*>& entries) {
  std::vector<Instant> changes;
  for (const ProjectEntry* entry : entries) changes.insert(changes.end(), {entry->when.start, entry->when.end});
  for (const Interval when : cut_at({}, changes)) {
    Fraction total;
    const ProjectEntry* last = nullptr;
    for (const ProjectEntry* entry : entries) {
      if (!entry->when.overlaps(when)) continue;
      total += entry->share.value_or(0);
      last = entry;
    }
    if (last == nullptr || total == 1) continue;
    fail("{}: the shares of {} total {}%{}{}; make them total 100% at every instant", last->origin, last->project.str(),
         (total * 100).decimal(6), when.start == distant_past ? "" : " from " + rfc3339(when.start),
         when.end == distant_future ? "" : " until " + rfc3339(when.end));
  }
}

/// The fields that `over` states take the place of the payer's own.
void overlay(Payer& payer, const Payer& over) {
  for (const auto field : payer_fields) {
    if (!(over.*field).empty()) payer.*field = over.*field;
  }
}

/// Fills in each stake's payer from the project's other entries, and merges stakes that then have the same payer.
void settle_stakes(const Stakes& written, Liability& liability) {
  std::map<Payer, Fraction> shares;
  for (const Stake& stake : written) {
    Payer payer = liability.payer;
    overlay(payer, stake.payer);
    if (!stake.share.is_zero()) shares[payer] += stake.share;
  }
  if (!shares.empty()) liability.payer = shares.begin()->first;
  if (shares.size() < 2) return;
  Stakes stakes;
  for (const auto& [payer, share] : shares) stakes.push_back({payer, share});
  static auto* const known = new std::set<Stakes>;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  liability.stakes = &*known->insert(std::move(stakes)).first;
}

/// Beside a discount of 25, one of 0.5 is more likely 0.5% than a half.
void refuse_two_scales(const std::vector<ProjectEntry>& entries) {
  const auto part =
      std::ranges::find_if(entries, [](const ProjectEntry& e) { return e.bare_discount > 0 && e.bare_discount < 1; });
  const auto percent = std::ranges::find_if(entries, [](const ProjectEntry& e) { return e.bare_discount > 1; });
  if (part == entries.end() || percent == entries.end()) return;
  const Fraction value = part->bare_discount.value_or(0);
  fail(
      "{0}: the discount {1} could be {1}% or {2}%, since the one at {3} is a percentage; write it with a percent sign",
      part->origin, value.decimal(8), (value * 100).decimal(6), percent->origin);
}

}  // namespace

Stakes stakes_of(const Payer& payer, const Stakes* stakes) { return stakes != nullptr ? *stakes : Stakes{{payer}}; }

bool is_replaced(const ProjectEntry& entry, const std::vector<const ProjectEntry*>& others) {
  const auto is_kept = [&](auto states) { return !states(&entry) || std::ranges::any_of(others, states); };
  const auto payer_is_kept = [&](Symbol Payer::* field) {
    return is_kept([&](const ProjectEntry* one) { return !(one->payer.*field).empty(); });
  };
  return std::ranges::all_of(payer_fields, payer_is_kept) &&
         is_kept([](const ProjectEntry* one) { return !one->project_class.empty(); }) &&
         is_kept([](const ProjectEntry* one) { return one->billable.has_value(); }) &&
         is_kept([](const ProjectEntry* one) { return one->discount.has_value(); });
}

ProjectTable::ProjectTable(std::vector<ProjectEntry> entries) : entries_(std::move(entries)) {
  refuse_two_scales(entries_);
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    const ProjectEntry& entry = entries_[index];
    auto& others = by_project_[entry.project];
    for (const std::size_t other : others) {
      if (!contradict(entries_[other], entry)) continue;
      if (entry.project_class != entries_[other].project_class && !entry.project_class.empty() &&
          !entries_[other].project_class.empty()) {
        fail("{}: this entry and the one at {} differ on the class of {} at one time; a project has one", entry.origin,
             entries_[other].origin, entry.project.str());
      }
      fail(
          "{}: this entry and the one at {} differ on the payer, 'billable' or 'discount' of {} at one time; remove "
          "one or give them dates that do not overlap",
          entry.origin, entries_[other].origin, entry.project.str());
    }
    others.push_back(index);
  }
  std::map<std::pair<Symbol, Symbol>, std::vector<const ProjectEntry*>> shared;
  for (const ProjectEntry& entry : entries_) {
    if (entry.share) shared[{entry.project, entry.cluster}].push_back(&entry);
  }
  for (const auto& [project, own] : shared) refuse_partial_shares(own);
}

ProjectTable ProjectTable::with_entries(std::vector<ProjectEntry> entries) const {
  ProjectTable table(std::move(entries));
  std::tie(table.learned_, table.names_by_id_, table.spellings_) = std::tie(learned_, names_by_id_, spellings_);
  return table;
}

/// The entry with the highest priority comes last. Entries under a former or later name of the project have the lowest.
std::vector<const ProjectEntry*> ProjectTable::entries_of(Symbol cluster, Symbol project) const {
  std::vector<const ProjectEntry*> found;
  const auto add = [&](Symbol name) {
    if (!by_project_.contains(name)) return;
    for (const std::size_t index : by_project_.at(name)) {
      if (entries_[index].cluster.empty() || entries_[index].cluster == cluster) found.push_back(&entries_[index]);
    }
  };
  const auto known = learned_.find({cluster, project});
  const Symbol id = known != learned_.end() ? known->second.project_id : Symbol();
  if (!id.empty()) {
    for (const Symbol other : names_by_id_.at({cluster, id})) {
      if (other != project) add(other);
    }
    add(id);
  }
  const auto respelled = spellings_.find({cluster, project});
  const Symbol written = respelled != spellings_.end() ? respelled->second : project;
  add(written);
  std::ranges::stable_sort(found, {}, [&](const ProjectEntry* e) {
    return std::tuple(e->project == written || e->project == id, !e->cluster.empty(), e->share ? e->project : Symbol(),
                      e->when.start);
  });
  return found;
}

void ProjectTable::learn(Symbol cluster, Symbol project, const Payer& payer) {
  learned_[{cluster, project}] = payer;
  names_by_id_[{cluster, payer.project_id}].insert(project);
}

void ProjectTable::match_any_case(Symbol cluster, const std::unordered_set<Symbol>& projects) {
  std::map<std::string, std::set<Symbol>> in_table;
  for (const ProjectEntry& entry : entries_) {
    if (entry.cluster.empty() || entry.cluster == cluster) in_table[lower(entry.project.str())].insert(entry.project);
  }
  std::map<std::string, std::vector<Symbol>> in_data;
  for (const Symbol project : projects) in_data[lower(project.str())].push_back(project);
  for (const auto& [folded, names] : in_data) {
    const auto written = in_table.find(folded);
    if (names.size() == 1 && written != in_table.end() && written->second.size() == 1)
      spellings_[{cluster, names.front()}] = *written->second.begin();
  }
}

IntervalSet ProjectTable::lapsed(Symbol cluster, Symbol project) const {
  const std::vector<const ProjectEntry*> entries = entries_of(cluster, project);
  IntervalSet time;
  for (const ProjectEntry* ended : entries) {
    if (!ended->payer.is_named() || ended->when.end == distant_future) continue;
    IntervalSet since({.start = ended->when.end});
    for (const ProjectEntry* other : entries) {
      if (other->payer.is_named() && other->when.start > ended->when.start)
        since = since.without(IntervalSet(other->when));
    }
    // An entry that was there all along, or ColdFront, may state the same fields.
    std::vector<Instant> changes;
    for (const ProjectEntry* other : entries) changes.insert(changes.end(), {other->when.start, other->when.end});
    for (const Interval rest : since.intervals()) {
      for (const Interval when : cut_at(rest, changes)) {
        const Payer left = liability(cluster, project, when.start).payer;
        const auto is_lost = [&](Symbol Payer::* field) {
          return !(ended->payer.*field).empty() && (left.*field).empty();
        };
        if (std::ranges::any_of(payer_fields, is_lost)) time.add(when);
      }
    }
  }
  return time;
}

bool ProjectTable::names_payers(Symbol cluster) const {
  return std::ranges::any_of(entries_, [&](const ProjectEntry& entry) {
    return entry.payer.is_named() && (entry.cluster.empty() || entry.cluster == cluster);
  });
}

Liability ProjectTable::liability(Symbol cluster, Symbol project, Instant at) const {
  Liability liability;
  if (const auto known = learned_.find({cluster, project}); known != learned_.end()) liability.payer = known->second;
  Stakes stakes;
  const ProjectEntry* sharer = nullptr;
  const auto is_beside = [](const ProjectEntry& one, const ProjectEntry& other) {
    return one.project == other.project && one.cluster == other.cluster;
  };
  for (const ProjectEntry* entry : entries_of(cluster, project)) {
    for (const Instant change : {entry->when.start, entry->when.end})
      liability.holds = liability.holds.clip(change <= at ? Interval{.start = change} : Interval{.end = change});
    if (!entry->when.contains(at)) continue;
    if (entry->share) {
      if (sharer != nullptr && !is_beside(*entry, *sharer)) stakes.clear();
      sharer = entry;
      stakes.push_back({entry->payer, *entry->share});
    } else {
      overlay(liability.payer, entry->payer);
      for (Stake& stake : stakes) overlay(stake.payer, entry->payer);
    }
    if (!entry->project_class.empty()) liability.project_class = entry->project_class;
    liability.relief.billable = entry->billable.value_or(liability.relief.billable);
    liability.relief.discount = entry->discount.value_or(liability.relief.discount);
  }
  settle_stakes(stakes, liability);
  return liability;
}

}  // namespace gpuacct
