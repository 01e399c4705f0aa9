#include "gpuacct/products/aliases.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "gpuacct/base/error.h"
#include "gpuacct/base/flat_map.h"
#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"

namespace gpuacct {
namespace {

/// What an aliased unit turns out to be.
struct Meaning {
  Unit unit;
  std::int64_t count = 1;  ///< 0 if it is not counted.
  bool known = true;
};

/// The audit's record of an unknown unit. Not set for a device or a flavor, which `Translator` reports itself.
std::optional<Witness> witness_of(const Unit& unit) {
  if (unit.resource.str() == "accelerator")
    return Witness{.kind = Witness::Kind::accelerator, .subject = unit.alias, .source = Symbol("device name")};
  if (unit.resource.str() != "property") return std::nullopt;
  return Witness{.subject = unit.alias,
                 .source = Symbol("flavor property"),
                 .advice = Symbol("looks like a GPU, and the flavor asks for no device, so none is counted; say in the "
                                  "aliases table which GPU it is, or 'none'")};
}

/// Returns false if the unit is not for the audit.
bool add_witness(const Unit& unit, Symbol project, Symbol nodes, Interval when, std::vector<Witness>& witnesses) {
  std::optional<Witness> witness = witness_of(unit);
  if (!witness) return false;
  witness->project = project;
  witness->nodes = nodes;
  witness->when = when;
  witnesses.push_back(*witness);
  return true;
}

/// A host offers a card under one name and a flavor asks for it under another, so both are filed by its family.
Symbol family_of(const Unit& unit) {
  if (!unit.product.empty()) return catalogue::read_name(unit.product.str()).product.value_or(Product()).key;
  const auto implied = unit.hint.empty() ? std::nullopt : catalogue::implied_by(unit.hint.str());
  return implied ? implied->product.key : Symbol();
}

Meaning meaning_of(Unit unit, const AliasEntry* entry) {
  const bool is_vgpu = unit.cut.sharing == Sharing::vgpu;
  if (entry == nullptr && unit.resource.str() != "gpu" && unit.product.empty() && unit.hint.empty())
    return {unit, 0, false};
  if (entry != nullptr && !entry->product) return {unit, 0};
  if (entry != nullptr) {
    unit.product = entry->product->name;
    if (!entry->cut.mig.empty()) unit.cut = Cut::slice(entry->cut.mig);
    if (entry->cut.sharing_stated) unit.cut.share(Sharing::vgpu, entry->cut.sharers);
    if (entry->cut.sharing != Sharing::none && unit.cut.sharing == Sharing::none) unit.cut.share(Sharing::vgpu, 0);
  }
  const bool is_part = is_vgpu || unit.cut.sharing == Sharing::vgpu;
  unit.resource = Symbol(is_part ? "vgpu" : "gpu");
  unit.type = is_part ? Symbol() : Symbol(family_of(unit).str() + unit.cut.mig.str());
  return {unit, entry != nullptr ? entry->gpus : 1};
}

class Translator {
 public:
  Translator(Cluster& cluster, const AliasTable& aliases) : cluster_(cluster), aliases_(aliases) {}

  void translate_nodes() {
    Holders holders;
    for (Node& node : cluster_.snapshot.nodes) {
      std::erase_if(node.pools, [&](Pool& pool) { return !translate(pool, node.name, holders); });
      const auto may_be_gpu = [](const Unit& unit) { return unit.resource.str() != "accelerator"; };
      if (node.held && std::ranges::any_of(translate(*node.held), may_be_gpu) && node.held->empty()) node.held.reset();
    }
    report(holders, Topic::nodes, "on");
    for (NodeSpan& span : cluster_.history.nodes)
      std::erase_if(span.pools, [&](Pool& pool) { return !translate(pool, span.node, holders); });
  }

  void translate_holdings() {
    Holders holders;
    for (Holding& holding : cluster_.snapshot.waiting) {
      for (Placement& placement : holding.placements) translate(placement.claims);
    }
    for (Holding& holding : cluster_.snapshot.holdings) {
      for (Placement& placement : holding.placements) {
        for (const Unit& unit : translate(placement.claims)) {
          if (add_witness(unit, holding.project, placement.nodes, {}, cluster_.snapshot.witnesses)) continue;
          holders[{unit.resource, unit.alias}].insert(holding.id);
          add_finding(holding, placement.nodes, unit);
        }
      }
    }
    const auto has_nothing = [](const Holding& holding) {
      return holding.placements.size() == 1 && holding.placements.front().claims.empty();
    };
    if (any_) std::erase_if(cluster_.snapshot.holdings, has_nothing);
    if (any_) std::erase_if(cluster_.snapshot.waiting, has_nothing);
    for (const Topic topic : {Topic::holdings, Topic::quotas}) report(holders, topic, "of");
  }

  void translate_history(Interval period) {
    Holders holders;
    std::unordered_map<const Request*, std::pair<const Request*, std::vector<Unit>>> done;
    FlatMap<const Request*, bool, PointerHash> with_aliases;
    const auto translate_usage = [&](Usage& usage) {
      const auto has_alias = [&] {
        return !std::ranges::all_of(usage.request->claims, [](const Claim& claim) { return claim.unit.alias.empty(); });
      };
      if (!with_aliases.find_or(usage.request, has_alias)) return;
      auto& [translated, unknown] = done[usage.request];
      if (translated == nullptr) {
        Request request = *usage.request;
        unknown = translate(request.claims);
        translated = intern(std::move(request));
      }
      usage.request = translated;
      if (!usage.when.overlaps(period)) return;
      for (const Unit& unit : unknown) {
        if (!add_witness(unit, usage.project, usage.nodes, usage.when, cluster_.history.witnesses))
          holders[{unit.resource, unit.alias}].insert(usage.workload.str());
      }
    };
    for (Usage& usage : cluster_.history.usage) translate_usage(usage);
    for (Guess& guess : cluster_.history.guesses) translate_usage(guess.usage);
    report(holders, Topic::history, "of");
  }

 private:
  /// The nodes or workloads that have each unknown alias, by the alias's kind and name.
  using Holders = std::map<std::pair<Symbol, Symbol>, std::set<std::string>>;

  const Meaning& meaning(const Unit& unit) {
    any_ = true;
    if (const auto found = meanings_.find(unit); found != meanings_.end()) return found->second;
    return meanings_[unit] = meaning_of(unit, aliases_.find(cluster_.name, unit.alias));
  }

  /// Returns the units that are unknown.
  std::vector<Unit> translate(std::vector<Claim>& claims) {
    std::vector<Unit> unknown;
    std::vector<Claim> kept;
    for (const Claim& claim : claims) {
      const auto [unit, count, known] = claim.unit.alias.empty() ? Meaning{claim.unit} : meaning(claim.unit);
      if (!known) unknown.push_back(unit);
      if (count > 0) kept.push_back({unit, claim.units * count, claim.portion});
    }
    claims = std::move(kept);
    return unknown;
  }

  /// Returns false if it is not a pool of GPUs.
  bool translate(Pool& pool, Symbol node, Holders& holders) {
    if (pool.unit.alias.empty()) return true;
    const auto [unit, count, known] = meaning(pool.unit);
    if (!known && !add_witness(unit, {}, node, {}, cluster_.snapshot.witnesses))
      holders[{unit.resource, unit.alias}].insert(node.str());
    pool.unit = unit;
    pool.usable *= count;
    if (pool.capacity) *pool.capacity *= count;
    if (pool.used) *pool.used *= count;
    if (unit.cut.is_whole()) pool.cards = pool.capacity;
    return count > 0;
  }

  static std::string advice(Symbol kind) {
    return fmt::format("{}say in the aliases table which GPU it is, or 'none'",
                       kind.str() == "flavor" ? "give all flavors, private ones too, or " : "");
  }

  void add_finding(const Holding& holding, Symbol nodes, const Unit& unit) {
    cluster_.snapshot.findings.push_back(
        {.check = Symbol(unit.resource.str() == "flavor" ? "flavor-unknown" : "alias-unknown"),
         .subject = fmt::format("{}/{}", holding.project.str(), holding.id),
         .message = fmt::format("its {} {} is unknown, so any GPUs in it are neither counted nor billed",
                                unit.resource.str(), quote(unit.alias.str())),
         .fix = advice(unit.resource),
         .project = holding.project,
         .nodes = nodes});
  }

  void report(const Holders& holders, Topic topic, std::string_view preposition) {
    // With no list of flavors every one is unknown, and a line for each would bury the rest.
    constexpr std::size_t most_lines = 4;
    std::map<Symbol, std::vector<std::string>> names;
    for (const auto& [key, users] : holders) names[key.first].push_back(quote(key.second.str()));
    Notes& notes = cluster_.topics.notes(topic);
    for (const auto& [key, users] : holders) {
      const auto& [kind, name] = key;
      if (names[kind].size() > most_lines) {
        notes.incomplete({"unknown-alias", cluster_.name}, "{}: not counted, since each is an unknown {}: {}; {}",
                         cluster_.name.str(), kind.str(), abridged(names[kind]), advice(kind));
      } else {
        notes.incomplete({"unknown-alias", cluster_.name}, "{}: the {} {} {} {} is unknown, and is not counted; {}",
                         cluster_.name.str(), kind.str(), quote(name.str()), preposition,
                         abridged({users.begin(), users.end()}), advice(kind));
      }
    }
  }

  Cluster& cluster_;
  const AliasTable& aliases_;
  std::map<Unit, Meaning> meanings_;
  bool any_ = false;
};

}  // namespace

AliasTable::AliasTable(std::vector<AliasEntry> entries) : entries_(std::move(entries)) {
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    const AliasEntry& entry = entries_[index];
    const auto [first, is_new] = index_.try_emplace({lower(entry.alias.str()), entry.cluster}, index);
    if (is_new) continue;
    fail("{}: the alias {} is also at {}; remove one, or give each a cluster", entry.origin, quote(entry.alias.str()),
         entries_[first->second].origin);
  }
}

const AliasEntry* AliasTable::find(Symbol cluster, Symbol names) const {
  for (const std::string_view name : split(names.str(), ',')) {
    for (const Symbol scope : {cluster, Symbol()}) {
      if (const auto found = index_.find({lower(name), scope}); found != index_.end()) return &entries_[found->second];
    }
  }
  return nullptr;
}

void apply_aliases(Cluster& cluster, const AliasTable& aliases, Interval period) {
  Translator translator(cluster, aliases);
  translator.translate_nodes();
  translator.translate_holdings();
  translator.translate_history(period);
}

}  // namespace gpuacct
