#include <algorithm>
#include <set>
#include <unordered_map>

#include "format_1.h"
#include "gpuacct/ledger/encoding.h"

namespace gpuacct::format_1 {
namespace {

using Kind = Observation::Kind;

constexpr std::string_view origin = "the ledger's format 1";

/// Format 1 did not record when rows were observed, so they count as older than anything collected from now on.
Output& add_output(Batch& batch, Kind kind) { return batch.add(kind, Instant(), false); }

std::vector<UsageRow> read_usage(Ledger& ledger, std::int64_t cluster) {
  std::unordered_map<std::int64_t, const Request*> requests;
  for (Rows rows = ledger.query("SELECT id, cpus, memory, claims FROM old_requests"); rows.next();) {
    Request request;
    request.cpus = Fraction::from_exact(rows.text(1));
    request.memory = Fraction::from_exact(rows.text(2));
    request.claims = decode_claims(rows.text(3));
    requests[rows.integer(0)] = intern(std::move(request));
  }
  std::vector<UsageRow> all;
  for (Rows rows = ledger.query("SELECT start, end, workload, project, user, partition, nodes, request, uid, stopped, "
                                "ending, zone_offset, rank, size_assumed FROM old_usage WHERE cluster = ?",
                                cluster);
       rows.next();) {
    if (!requests.contains(rows.integer(7))) ledger.fail_as_damaged("the size of a workload");
    UsageRow& row = all.emplace_back();
    row.usage = {rows.interval(0),
                 rows.text(2),
                 rows.symbol(3),
                 rows.symbol(4),
                 rows.symbol(5),
                 rows.symbol(6),
                 requests.at(rows.integer(7)),
                 rows.symbol(8),
                 rows.integer(9) != 0};
    row.facts.ending = static_cast<Ending>(rows.integer(10));
    row.facts.zone_offset = static_cast<std::int8_t>(rows.integer(11));
    // Format 1 took a run of the same length, whole quarters of an hour away, for a copy in another zone.
    row.facts.succeeded = row.facts.zone_offset != RunFacts::no_zone && row.facts.ending == Ending::known;
    row.rank = rows.integer(12);
    row.size_assumed = rows.integer(13) != 0;
  }
  return all;
}

/// One cluster under one of its names.
class Converter {
 public:
  Converter(Ledger& ledger, std::int64_t id, Batch& batch) : ledger_(ledger), id_(id), batch_(batch) {
    const Traits& traits = traits_of(batch.platform);
    history_ = traits.has_accounting ? Kind::accounting : traits.bills_gpus_alone ? Kind::machines : Kind::samples;
  }

  /// Returns the rows of virtual machines, which are converted together with those under the cluster's other names.
  /// `sound` is the time that the cluster covers without a doubt.
  std::vector<UsageRow> add_usage(const IntervalSet& sound) {
    add_coverage();
    std::vector<UsageRow> machines;
    std::vector<UsageRow> sighted;
    for (UsageRow& row : read_usage(ledger_, id_)) {
      if (row.rank >= snapshots) {
        sighted.push_back(row);
        continue;
      }
      // Format 1 ignored doubtful rows where a sound collection covers the time. For samples, `reconcile` does that.
      const bool gives_way = row.rank >= doubtful && history_ != Kind::samples && sound.overlap(row.usage.when) > 0;
      for (const Interval when : gives_way ? sound.outside(row.usage.when) : std::vector{row.usage.when}) {
        row.usage.when = when;
        history_ == Kind::machines ? machines.push_back(row) : output_of(row.rank).records.runs.push_back(row);
      }
      const auto has_portion = [](const Claim& claim) { return claim.portion.has_value(); };
      if (std::ranges::any_of(row.usage.request->claims, has_portion)) portioned_[row.usage.nodes].add(row.usage.when);
    }
    add_sightings(sighted);
    return machines;
  }

  void add_the_rest() {
    Records nodes;
    for (Rows rows = ledger_.query("SELECT node, origin, start, end, pools FROM old_nodes WHERE cluster = ?", id_);
         rows.next();) {
      const NodeOrigin source = parse_node_origin(rows.text(1));
      nodes.nodes.push_back({rows.symbol(0), source, rows.interval(2), decode_pools(rows.text(4))});
    }
    for (const auto& [node, time] : portioned_) {
      for (const Interval when : time.intervals()) nodes.nodes.push_back({node, NodeOrigin::portions, when});
    }
    if (!nodes.nodes.empty()) add_output(batch_, Kind::nodes).records = std::move(nodes);

    std::vector<LabelSpan> labels;
    for (Rows rows =
             ledger_.query("SELECT project, workload, start, end, labels FROM old_labels WHERE cluster = ?", id_);
         rows.next();) {
      labels.push_back({rows.symbol(0), std::string(rows.text(1)), rows.interval(2), rows.symbol(4)});
    }
    if (!labels.empty()) add_output(batch_, Kind::labels).records.labels = std::move(labels);

    Records measured;
    measured.readings = decoded(
        "project, workload, node, device, gauge, start, product, mig, shared, memory_mib, "
        "slots FROM old_readings",
        decode_reading);
    measured.peaks = decoded("project, workload, step, start, end, activity, memory_mib, cpu_time, gpus FROM old_peaks",
                             decode_peak);
    if (!measured.readings.empty() || !measured.peaks.empty())
      add_output(batch_, Kind::readings).records = std::move(measured);
  }

 private:
  template <typename Record>
  std::vector<Record> decoded(std::string_view columns, Record (*decode)(RowReader&)) {
    std::vector<Record> records;
    Row row;
    for (Rows rows = ledger_.query(fmt::format("SELECT {} WHERE cluster = ?", columns), id_); rows.next();) {
      row.clear();
      rows.add_to(row, 0);
      RowReader reader(row);
      records.push_back(decode(reader));
    }
    return records;
  }

  Output& add_output_of(std::int64_t rank) {
    by_rank_.try_emplace(rank, batch_.outputs.size());
    Output& output = add_output(batch_, rank >= snapshots ? Kind::snapshot : history_);
    output.observation.rank = static_cast<int>(rank % doubtful);
    return output;
  }

  /// The one that takes the rows of a rank.
  Output& output_of(std::int64_t rank) {
    return by_rank_.contains(rank) ? batch_.outputs[by_rank_.at(rank)] : add_output_of(rank);
  }

  void add_coverage() {
    std::map<std::tuple<std::int64_t, std::int64_t, std::string>, IntervalSet> covered;
    for (Rows rows = ledger_.query(
             "SELECT rank, parts, doubt, start, end FROM old_coverage WHERE cluster = ? ORDER BY end", id_);
         rows.next();) {
      // The fullest of a rank comes first.
      covered[{rows.integer(0), -rows.integer(1), std::string(rows.text(2))}].add(rows.interval(3));
    }
    for (auto& [key, time] : covered) {
      const auto& [rank, parts, doubt] = key;
      Observation& observation = add_output_of(rank).observation;
      observation.parts = static_cast<std::uint64_t>(-parts);
      // Format 1 kept no machine that had no GPUs.
      if (observation.kind == Kind::machines)
        observation.parts = RequestParts().set(static_cast<std::size_t>(RequestPart::gpus));
      observation.doubt = doubt;
      if (rank >= snapshots) observation.observed = time.extent().end - 1;
      observation.covers = std::move(time);
    }
  }

  /// A run has a row for each of its sizes, which ends where that size was last seen.
  void add_sightings(std::vector<UsageRow>& rows) {
    std::ranges::sort(rows, std::greater(), [](const UsageRow& row) { return row.usage.when.end; });
    std::set<std::tuple<Symbol, Symbol, CompactText, Instant>> ended;
    for (UsageRow& row : rows) {
      const Usage& usage = row.usage;
      RunList& runs = output_of(snapshots).records.runs;
      const CompactText name = usage.uid.empty() ? usage.workload : CompactText();
      if (row.facts.ending == Ending::known && ended.emplace(usage.uid, usage.project, name, usage.when.start).second)
        runs.push_back(row);
      row.facts.ending = Ending::open;
      runs.push_back(row);
    }
  }

  Ledger& ledger_;
  std::int64_t id_;
  Batch& batch_;
  Kind history_;
  std::map<std::int64_t, std::size_t> by_rank_;
  std::map<Symbol, IntervalSet> portioned_;
};

Batch batch_of(ClusterKey cluster) {
  Batch batch{.cluster = cluster.name, .platform = cluster.platform};
  batch.origin = origin;
  return batch;
}

void convert_cluster(Ledger& ledger, const std::vector<std::int64_t>& ids,
                     const std::map<std::int64_t, ClusterKey>& stored, Batches& batches, Instant now) {
  IntervalSet sound;
  for (const std::int64_t id : ids) {
    for (Rows rows = ledger.query("SELECT start, end FROM old_coverage WHERE cluster = ? AND rank < ?", id, doubtful);
         rows.next();) {
      sound.add(rows.interval(0));
    }
  }
  std::vector<UsageRow> machines;
  for (const std::int64_t id : ids) {
    Batch batch = batch_of(stored.at(id));
    Converter converter(ledger, id, batch);
    std::ranges::copy(converter.add_usage(sound), std::back_inserter(machines));
    converter.add_the_rest();
    if (id == ids.back() && !machines.empty())
      add_output(batch, Kind::machines).records = machine_records(ledger, ids, machines);
    if (!batch.outputs.empty()) batches.add(std::move(batch), now);
  }
}

/// A row says how many sets of files had been frozen when its name was learned.
NameBatches convert_names(Ledger& ledger, const std::map<std::int64_t, ClusterKey>& stored, Batches& batches,
                          Instant now) {
  std::map<std::int64_t, std::map<std::int64_t, std::vector<ProjectName>>> learned;
  for (Rows rows = ledger.query("SELECT terms, cluster, id, project, since FROM old_project_ids"); rows.next();) {
    learned[rows.integer(0)][rows.integer(1)].push_back(
        {rows.symbol(2), rows.symbol(3), rows.is_null(4) ? distant_past : Instant{rows.integer(4)}});
  }
  NameBatches known;
  for (std::int64_t terms = 0, last = ledger.number("SELECT max(terms) FROM old_frozen_files"); terms <= last;
       ++terms) {
    for (auto& [cluster, names] : learned[terms]) {
      Batch batch = batch_of(stored.at(cluster));
      add_output(batch, Kind::machines).records.projects = std::move(names);
      batches.add(std::move(batch), now);
    }
    known[terms + 1] = batches.last();
  }
  return known;
}

}  // namespace

NameBatches convert_history(Ledger& ledger, Batches& batches, const Terms& terms, Instant now) {
  std::map<std::int64_t, ClusterKey> stored;
  std::map<ClusterKey, std::vector<std::int64_t>> by_present_name;
  for (Rows rows = ledger.query("SELECT id, name, platform FROM old_clusters ORDER BY id"); rows.next();) {
    ClusterKey cluster = stored[rows.integer(0)] = {rows.symbol(1), parse_platform(rows.text(2))};
    if (terms.renamed.contains(cluster.name)) cluster.name = terms.renamed.at(cluster.name);
    by_present_name[cluster].push_back(rows.integer(0));
  }
  for (const auto& [cluster, ids] : by_present_name) convert_cluster(ledger, ids, stored, batches, now);
  return convert_names(ledger, stored, batches, now);
}

}  // namespace gpuacct::format_1
