#include <algorithm>
#include <set>

#include "format_1.h"

namespace gpuacct::format_1 {
namespace {

/// The size that was seen at some time within a row of an assumed size, or null. The row has that size throughout,
/// since it spans no resize, and a stop or start changes no size.
const Request* size_seen(const UsageRow& assumed, std::span<const UsageRow> rows) {
  bool stopped = assumed.usage.stopped;
  for (Interval when = assumed.usage.when; !when.empty(); stopped = !stopped) {
    const UsageRow* seen = nullptr;
    Instant earlier = when.start;
    const auto place = [&](const UsageRow& row) { return std::pair(row.usage.when.end == when.start, row.usage.when); };
    for (const UsageRow& row : rows) {
      const Interval other = row.usage.when;
      if (row.size_assumed) {
        if (other.end == when.start && row.usage.stopped != stopped) earlier = std::min(earlier, other.start);
      } else if (other.start < when.end &&
                 (other.end > when.start || (other.end == when.start && row.facts.ending != Ending::known))) {
        if (seen == nullptr || place(row) < place(*seen)) seen = &row;
      }
    }
    if (seen != nullptr) return seen->usage.request;
    when = {earlier, when.start};
  }
  return nullptr;
}

/// Where one machine was seen, and when it moved.
class Hosts {
 public:
  Hosts(Ledger& ledger, const std::vector<std::int64_t>& ids, Symbol uid) {
    for (const std::int64_t id : ids) {
      for (Rows rows =
               ledger.query("SELECT start, end, node FROM old_placements WHERE uid = ? AND cluster = ?", uid, id);
           rows.next();) {
        stays_.emplace_back(rows.interval(0), rows.symbol(2));
      }
      for (Rows rows = ledger.query("SELECT at FROM old_moves WHERE uid = ? AND cluster = ?", uid, id); rows.next();)
        moves_.push_back({rows.integer(0)});
    }
    std::ranges::sort(stays_);
  }

  [[nodiscard]] std::vector<Instant> edges() const {
    std::vector<Instant> edges = moves_;
    for (const auto& [when, node] : stays_) edges.push_back(when.end);
    return edges;
  }

  /// Between two moves, the host is the next one seen in that stretch, else the last one seen in it, else the next one
  /// known.
  [[nodiscard]] std::optional<Symbol> at(Instant instant) const {
    Interval unmoved;
    for (const Instant move : moves_)
      unmoved = unmoved.clip(move <= instant ? Interval{.start = move} : Interval{.end = move});
    std::optional<Symbol> host;
    for (const auto& [when, node] : stays_) {
      if (!host && when.start >= unmoved.end) return node;
      if (!when.overlaps(unmoved) || (host && node.empty())) continue;
      host = node;
      if (!node.empty() && when.end > instant) break;
    }
    return host;
  }

 private:
  std::vector<std::pair<Interval, Symbol>> stays_;
  std::vector<Instant> moves_;
};

void add_machine(std::span<const UsageRow> stored, const Hosts& hosts, Records& records) {
  std::vector<UsageRow> rows(stored.begin(), stored.end());
  for (UsageRow& row : rows) {
    const Request* const seen = row.size_assumed ? size_seen(row, stored) : nullptr;
    if (seen == nullptr) continue;
    row.usage.request = seen;
    row.size_assumed = false;
  }
  // Where rows overlapped, one whose size was known counted, and then the one that started later.
  std::ranges::stable_sort(rows, std::greater(), [](const UsageRow& row) {
    return std::tuple(!row.size_assumed, row.usage.when.start, row.usage.when.end, row.usage.workload);
  });
  IntervalSet all;
  for (const UsageRow& row : rows) all.add(row.usage.when);
  IntervalSet taken;
  std::set<Instant> resizes;
  for (const UsageRow& row : rows) {
    for (const Interval own : taken.outside(row.usage.when)) {
      if (row.size_assumed) resizes.insert({own.start, own.end});
      for (const Interval when : cut_at(own, hosts.edges())) {
        Run run = static_cast<const Run&>(row);
        Usage& usage = run.usage;
        usage.when = when;
        usage.nodes = hosts.at(when.start).value_or(usage.nodes);
        if (all.contains(when.end) || row.rank >= doubtful) run.facts.ending = Ending::clipped;
        records.runs.push_back(run);
        // Any listing with events is later than these.
        records.machines.push_back({usage.uid, Symbol(usage.workload.view()), usage.nodes,
                                    row.size_assumed ? nullptr : usage.request, distant_past, when});
      }
    }
    taken.add(row.usage.when);
  }
  for (const Instant at : resizes) records.changes.push_back({rows.front().usage.uid, at, MachineChange::Kind::resize});
}

}  // namespace

Records machine_records(Ledger& ledger, const std::vector<std::int64_t>& ids, std::vector<UsageRow> rows) {
  std::ranges::stable_sort(rows, {}, [](const UsageRow& row) { return row.usage.uid; });
  Records records;
  for (auto first = rows.begin(); first != rows.end();) {
    const Symbol uid = first->usage.uid;
    const auto last = std::find_if(first, rows.end(), [&](const UsageRow& row) { return row.usage.uid != uid; });
    add_machine({first, last}, Hosts(ledger, ids, uid), records);
    first = last;
  }
  return records;
}

}  // namespace gpuacct::format_1
