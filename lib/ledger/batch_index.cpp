#include "batch_index.h"

#include <algorithm>

#include "gpuacct/base/format.h"
#include "gpuacct/base/text.h"
#include "gpuacct/ledger/checked_table.h"
#include "record_writer.h"

namespace gpuacct {
namespace {

constexpr std::size_t rows_in_block = 256;
constexpr std::size_t most_kept_blocks = 200;

struct Tables {
  CheckedTable clusters{"clusters", "name, platform"};
  CheckedTable batches{"batches", "cluster, collected, origin, renames"};
  CheckedTable observations{
      "observations",
      "batch, kind, rank, earliest, observed, first_batch, parts, doubt, window_start, window_end, records, "
      "digest, start, end, same_as, follows, gone"};
  CheckedTable coverage{"coverage", "cluster, observation, start, end"};
  CheckedTable blocks{"blocks", "observation, table_name, first_row, row_count, start, end, rows_checksum"};
};

const Tables& tables() {
  static const Tables all;
  return all;
}

std::optional<std::int64_t> unless_zero(std::int64_t number) {
  return number != 0 ? std::optional(number) : std::nullopt;
}

/// Long runs get blocks of their own. Otherwise a long run's whole block would have to be read for all of its time.
auto group_of(const RecordRow& row) {
  const Seconds length = row.when.length();
  return std::pair(row.table, row.when.end == distant_future ? 3 : length > 8 * day ? 2 : length > day ? 1 : 0);
}

Row observation_row(const StoredObservation& seen) {
  const auto edge = [](Instant at, Instant none) { return at != none ? std::optional(at) : std::nullopt; };
  std::vector<std::string> gone;
  for (const auto& [first, last] : seen.gone)
    gone.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
  return Row() << seen.batch << to_string(seen.kind) << seen.rank << seen.earliest << seen.observed << seen.first_batch
               << seen.parts.to_ulong() << seen.doubt << edge(seen.window.start, distant_past)
               << edge(seen.window.end, distant_future) << seen.records << seen.digest << seen.extent
               << unless_zero(seen.same_as) << unless_zero(seen.follows) << join(gone, ",");
}

void read_observation(RowReader row, StoredObservation& seen) {
  seen.batch = row.integer();
  seen.kind = parse_observation_kind(row.text());
  seen.rank = static_cast<int>(row.integer());
  seen.earliest = row.instant();
  seen.observed = row.instant();
  seen.first_batch = row.integer();
  seen.parts = static_cast<std::uint64_t>(row.integer());
  seen.doubt = row.text();
  seen.window = {row.optional_instant().value_or(distant_past), row.optional_instant().value_or(distant_future)};
  seen.records = row.integer();
  seen.digest = row.integer();
  seen.extent = row.interval();
  seen.same_as = row.optional_integer().value_or(0);
  seen.follows = row.optional_integer().value_or(0);
  for (std::string_view gone = row.text(); !gone.empty(); gone = after(gone, ",")) {
    const std::string_view range = before(gone, ",");
    const std::int64_t first = to_integer(before(range, "-")).value_or(0);
    seen.gone.emplace_back(first, to_integer(after(range, "-")).value_or(first));
  }
}

}  // namespace

bool is_stored_before(const RecordRow& left, const RecordRow& right) {
  const auto place = [](const RecordRow& row) { return std::tuple(group_of(row), row.when.end, row.when.start); };
  const auto order = place(left) <=> place(right);
  return std::is_neq(order) ? std::is_lt(order) : left.values < right.values;
}

void BatchIndex::catch_up() {
  tables().clusters.each(ledger, clusters.size(), [&](std::int64_t, RowReader row) {
    clusters.push_back({row.symbol(), parse_platform(row.text())});
  });
  tables().batches.each(ledger, batches.size(), [&](std::int64_t, RowReader row) {
    batches.push_back({row.integer(), row.instant(), std::string(row.text()), row.optional_integer().value_or(0)});
  });
  tables().observations.each(ledger, observations.size(), [&](std::int64_t number, RowReader row) {
    read_observation(row, observations.emplace_back());
    observations.back().number = number;
  });
  const auto owner = [&](RowReader& row) -> StoredObservation& {
    return observations.at(static_cast<std::size_t>(row.integer() - 1));
  };
  tables().coverage.each(ledger, coverage_rows, [&](std::int64_t, RowReader row) {
    row.integer();  // The cluster column is only for the operator's own SQL queries.
    IntervalSet& covers = owner(row).covers;
    covers.add(row.interval());
    ++coverage_rows;
  });
  tables().blocks.each(ledger, block_rows, [&](std::int64_t, RowReader row) {
    std::vector<Block>& blocks = owner(row).blocks;
    blocks.push_back({parse_record_table(row.text()), row.integer(), row.integer(), row.interval(), row.integer()});
    next_row = blocks.back().first + blocks.back().count;
    ++block_rows;
  });
  for (const LedgerEvent& event : read_events(ledger, event_rows)) {
    if (event.action == LedgerEvent::Action::retract)
      batches.at(static_cast<std::size_t>(event.batch - 1)).retraction = event;
    ++event_rows;
  }

  present = clusters;
  for (const StoredBatch& each : batches) {
    if (each.renames != 0 && !each.retraction)
      present.at(static_cast<std::size_t>(each.renames - 1)) = clusters.at(static_cast<std::size_t>(each.cluster - 1));
  }
  for (ClusterKey& cluster : present) {
    if (renamed.contains(cluster.name)) cluster.name = renamed.at(cluster.name);
  }
}

std::vector<const StoredObservation*> BatchIndex::observations_of(ClusterKey cluster) const {
  std::vector<const StoredObservation*> found;
  for (const StoredObservation& each : observations) {
    if (cluster_of(each.batch) == cluster) found.push_back(&each);
  }
  return found;
}

Chain BatchIndex::chain_to(const StoredObservation& last) const {
  Chain chain{&last};
  while (chain.back()->follows != 0) chain.push_back(&observation(chain.back()->follows));
  std::ranges::reverse(chain);
  return chain;
}

std::int64_t BatchIndex::cluster_row(ClusterKey cluster) {
  for (std::size_t place = 0; place < clusters.size(); ++place) {
    if (clusters[place] == cluster && present[place] == cluster) return static_cast<std::int64_t>(place) + 1;
  }
  return tables().clusters.add(ledger, Row() << cluster.name << to_string(cluster.platform));
}

BatchId BatchIndex::add_batch(const StoredBatch& batch) {
  return tables().batches.add(ledger,
                              Row() << batch.cluster << batch.collected << batch.origin << unless_zero(batch.renames));
}

void BatchIndex::add_observation(const StoredObservation& observation, std::int64_t cluster,
                                 std::span<const RecordRow> rows) {
  const std::int64_t number = tables().observations.add(ledger, observation_row(observation));
  for (const Interval when : observation.covers.intervals())
    tables().coverage.add(ledger, Row() << cluster << number << when);
  RecordWriter writer(ledger, cluster, number);
  while (!rows.empty()) {
    const TableLayout& layout = layout_of(rows.front().table);
    const std::int64_t first = next_row;
    Interval when = no_time;
    Row all;
    std::size_t count = 0;
    for (; count < std::min(rows.size(), rows_in_block) && group_of(rows[count]) == group_of(rows.front()); ++count) {
      all << next_row++ << rows[count].values;
      when.widen(rows[count].when);
    }
    writer.insert(first, rows.first(count));
    tables().blocks.add(ledger, Row() << number << layout.name << first << count << when << all.checksum());
    rows = rows.subspan(count);
  }
  catch_up();
}

void BatchIndex::read_block(const StoredObservation& owner, const Block& block, Row& values) const {
  if (const auto kept = kept_blocks.find(block.first); kept != kept_blocks.end()) {
    values = kept->second;
    return;
  }
  const TableLayout& layout = layout_of(block.table);
  values.clear();
  const auto gather = [&](std::string_view table) {
    ledger.gather(table, layout.columns, block.first, block.first + block.count, values);
  };
  // The two halves of the view `usage` are read separately, which is faster than SQLite's union of them.
  if (block.table == RecordTable::usage) gather("earlier_runs");
  gather(block.table == RecordTable::usage ? "grouped_runs" : layout.name);
  if (values.checksum() == block.checksum) {
    if (owner.kind == Observation::Kind::accounting && kept_blocks.size() < most_kept_blocks)
      kept_blocks.emplace(block.first, values);
    return;
  }
  // A batch that a closed month was priced from is needed for its adjustments, even after it is retracted.
  const bool is_priced =
      ledger
          .query("SELECT 1 FROM closings WHERE last_batch >= ?1 UNION SELECT 1 FROM adjustments WHERE last_batch >= ?1",
                 owner.batch)
          .next();
  ledger.fail_as_damaged(fmt::format("batch {}", owner.batch),
                         counts(owner.batch) && !is_priced ? "retract the batch and collect its time again" : "");
}

LastShown::LastShown(const Chain& chain) : end_(chain.size() - 1) {
  for (std::size_t place = 1; place < chain.size(); ++place) {
    for (const auto& [first, last] : chain[place]->gone) gone_.push_back({first, last, place - 1});
  }
  std::ranges::sort(gone_, {}, &Gone::first);
}

std::size_t LastShown::operator()(std::int64_t row) const {
  const auto found = std::ranges::lower_bound(gone_, row, {}, &Gone::last);
  return found != gone_.end() && found->first <= row ? found->shown : end_;
}

}  // namespace gpuacct
