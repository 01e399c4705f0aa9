#include "placements.h"

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "span_table.h"

namespace gpuacct {
namespace {

struct Stay {
  Interval when;
  Symbol node;
};

/// What the ledger knows of one machine's hosts.
struct Itinerary {
  std::vector<Stay> stays;  ///< By their starts.
  std::vector<Instant> moves;
};

Itinerary itinerary_of(Ledger& ledger, const std::vector<std::int64_t>& ids, Symbol uid) {
  Itinerary found;
  for (const std::int64_t id : ids) {
    for (Rows rows = ledger.query("SELECT start, end, node FROM placements WHERE uid = ? AND cluster = ?", uid, id);
         rows.next();) {
      found.stays.push_back({rows.interval(0), rows.symbol(2)});
    }
    for (Rows rows = ledger.query("SELECT at FROM moves WHERE uid = ? AND cluster = ?", uid, id); rows.next();)
      found.moves.push_back({rows.integer(0)});
  }
  std::ranges::sort(found.stays, {}, &Stay::when);
  return found;
}

/// The time from the last move at or before `at` until the next.
Interval unmoved_around(Instant at, const std::vector<Instant>& moves) {
  Interval unmoved;
  for (const Instant move : moves) unmoved = unmoved.clip(move <= at ? Interval{.start = move} : Interval{.end = move});
  return unmoved;
}

Instant last_of(const std::vector<Instant>& moves) { return moves.empty() ? distant_past : std::ranges::max(moves); }

/// Between two moves it had one host: the one on which it was next seen there, or else last. If it was never seen
/// there, the next host that is known stands in.
std::optional<Symbol> host_at(const Itinerary& itinerary, Instant at) {
  const Interval unmoved = unmoved_around(at, itinerary.moves);
  std::optional<Symbol> host;
  for (const Stay& stay : itinerary.stays) {
    if (!host && stay.when.start >= unmoved.end) return stay.node;
    if (!stay.when.overlaps(unmoved) || (host && stay.node.empty())) continue;
    host = stay.node;
    if (!stay.node.empty() && stay.when.end > at) break;
  }
  return host;
}

/// The stretches of `when` that each have one host.
std::vector<Stay> stays_of(const Itinerary& itinerary, Interval when, Symbol listed) {
  std::vector<Instant> edges = itinerary.moves;
  for (const Stay& stay : itinerary.stays) edges.push_back(stay.when.end);
  std::vector<Stay> stays;
  for (const Interval part : cut_at(when, edges)) {
    const Symbol node = host_at(itinerary, part.start).value_or(listed);
    if (stays.empty() || stays.back().node != node) stays.push_back({part, node});
    stays.back().when.end = part.end;
  }
  return stays;
}

}  // namespace

void store_placements(Ledger& ledger, const std::vector<Whereabouts>& machines, std::int64_t id,
                      const std::vector<std::int64_t>& ids) {
  SpanTable table(ledger, "placements", {"uid", "cluster", "node"});
  for (const Whereabouts& machine : machines) {
    const Itinerary known = itinerary_of(ledger, ids, machine.uid);
    // A listing that lacks a move was made before it, whatever time it was taken to cover.
    const Instant stored_until = unmoved_around(last_of(known.moves), machine.moves).end;
    const Instant listed_until = unmoved_around(last_of(machine.moves), known.moves).end;
    for (const std::int64_t each : ids) {
      ledger.run("DELETE FROM placements WHERE uid = ? AND cluster = ? AND start >= ?", machine.uid, each,
                 stored_until);
      ledger.run("UPDATE placements SET end = ?3 WHERE uid = ?1 AND cluster = ?2 AND end > ?3", machine.uid, each,
                 stored_until);
    }
    IntervalSet placed;
    for (const Stay& stay : known.stays) {
      if (!stay.node.empty()) placed.add(stay.when.clip({.end = stored_until}));
    }
    for (const Interval when : placed.outside(machine.when.clip({.end = listed_until})))
      table.add(when, 0, machine.uid, id, machine.node);
    for (const Instant move : machine.moves)
      ledger.run("INSERT OR IGNORE INTO moves (uid, cluster, at) VALUES (?, ?, ?)", machine.uid, id, move);
  }
}

void apply_placements(Ledger& ledger, const std::vector<std::int64_t>& ids, std::vector<Usage>& records) {
  std::unordered_map<Symbol, Itinerary> itineraries;
  for (std::size_t index = 0, count = records.size(); index < count; ++index) {
    if (records[index].uid.empty()) continue;
    const Usage usage = records[index];
    const auto [own, is_new] = itineraries.try_emplace(usage.uid);
    if (is_new) own->second = itinerary_of(ledger, ids, usage.uid);
    for (const Stay& stay : stays_of(own->second, usage.when, usage.nodes)) {
      Usage& part = stay.when.start == usage.when.start ? records[index] : records.emplace_back(usage);
      part.when = stay.when;
      part.nodes = stay.node;
    }
  }
}

}  // namespace gpuacct
