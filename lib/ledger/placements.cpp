#include "placements.h"

#include <algorithm>
#include <unordered_map>

#include "span_table.h"

namespace gpuacct {
namespace {

struct Stay {
  Interval when;
  Symbol node;
};

/// Those that touch `when`.
std::vector<Stay> stays_of(Ledger& ledger, const std::vector<std::int64_t>& ids, Symbol uid, Interval when) {
  std::vector<Stay> stays;
  for (const std::int64_t id : ids) {
    for (Rows rows = ledger.query(
             "SELECT start, end, node FROM placements WHERE uid = ? AND cluster = ? AND end >= ? AND start <= ?", uid,
             id, when);
         rows.next();) {
      stays.push_back({rows.interval(0), rows.symbol(2)});
    }
  }
  return stays;
}

}  // namespace

void store_placements(Ledger& ledger, const std::vector<Usage>& records, std::int64_t id,
                      const std::vector<std::int64_t>& ids) {
  std::vector<const Usage*> movable;
  for (const Usage& usage : records) {
    if (!usage.uid.empty()) movable.push_back(&usage);
  }
  std::ranges::stable_sort(movable, {}, [](const Usage* usage) { return usage->when.start; });
  SpanTable table(ledger, "placements", {"uid", "cluster", "node"});
  for (const Usage* usage : movable) {
    const std::vector<Stay> stays = stays_of(ledger, ids, usage->uid, usage->when);
    IntervalSet placed;
    for (const Stay& stay : stays) placed.add(stay.when);
    for (const Interval when : placed.outside(usage->when)) {
      // A record that has ended was more likely where it was last seen than where the machine is now.
      const auto last = std::ranges::find(stays, when.start, [](const Stay& stay) { return stay.when.end; });
      const bool stayed = last != stays.end() && (usage->nodes.empty() || usage->ending == Ending::known);
      const Symbol node = stayed ? last->node : usage->nodes;
      if (!node.empty()) table.add(when, 0, usage->uid, id, node);
    }
  }
}

void apply_placements(Ledger& ledger, const std::vector<std::int64_t>& ids, Interval period,
                      std::vector<Usage>& records) {
  std::unordered_map<Symbol, std::vector<Stay>> stays;
  for (std::size_t index = 0, count = records.size(); index < count; ++index) {
    if (records[index].uid.empty()) continue;
    const Usage usage = records[index];
    const auto [own, is_new] = stays.try_emplace(usage.uid);
    if (is_new) own->second = stays_of(ledger, ids, usage.uid, period);
    std::vector<Instant> moves;
    for (const Stay& stay : own->second) moves.insert(moves.end(), {stay.when.start, stay.when.end});
    for (const Interval when : cut_at(usage.when, moves)) {
      Usage& part = when.start == usage.when.start ? records[index] : records.emplace_back(usage);
      part.when = when;
      const auto stay = std::ranges::find_if(own->second, [&](const Stay& each) { return each.when.overlaps(when); });
      if (stay != own->second.end()) part.nodes = stay->node;
    }
  }
}

}  // namespace gpuacct
