#include "record_tables.h"

#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/ledger/checked_table.h"
#include "gpuacct/ledger/encoding.h"

namespace gpuacct {
namespace {

constexpr TableLayout table_of(std::string_view name, std::string_view columns) {
  return {name, columns, static_cast<std::size_t>(std::ranges::count(columns, ',')) + 1};
}

constexpr std::array layouts{
    table_of("usage",
             "start, end, project, workload, uid, user, partition, nodes, request, stopped, ending, qos, state, "
             "submitted, zone_offset, marks"),
    table_of("labels", "start, end, project, workload, labels"),
    table_of("nodes", "start, end, node, origin, pools"),
    table_of("placements", "start, end, uid, name, node, request, last_event"),
    table_of("moves", "uid, at, kind"),
    table_of("project_ids", "id, project, since"),
    table_of("readings", "project, workload, node, device, gauge, start, product, mig, shared, memory_mib, slots"),
    table_of("peaks", "project, workload, step, start, end, activity, memory_mib, cpu_time, gpus"),
    table_of("witnesses", "start, end, kind, subject, source, project, nodes, amount, advice")};

const CheckedTable& request_table() {
  static const CheckedTable table("requests", "cpus, memory, claims, billing, vm_type, vm_cpus, vm_memory");
  return table;
}

constexpr std::int64_t succeeded_mark = 1;
constexpr std::int64_t hour_mark = 2;

/// An end in the distant future, which means "until the observation", is stored as null.
Row lasting(Interval when) {
  return Row() << when.start << (when.end == distant_future ? std::nullopt : std::optional(when.end));
}
Interval lasting_in(RowReader& row) { return {row.instant(), row.optional_instant().value_or(distant_future)}; }

Row own_time(const std::optional<Interval>& when) {
  return when ? Row() << *when : Row() << std::nullopt << std::nullopt;
}
std::optional<Interval> own_time_in(RowReader& row) {
  const auto start = row.optional_instant();
  const auto end = row.optional_instant();
  return start && end ? std::optional(Interval{*start, *end}) : std::nullopt;
}

Row row_of_witness(const Witness& witness) {
  return lasting(witness.when) << to_string(witness.kind) << witness.subject << witness.source << witness.project
                               << witness.nodes
                               << (witness.amount ? std::optional(witness.amount->exact()) : std::nullopt)
                               << witness.advice;
}

/// Looks at a row of `readings`, whose fifth value is its gauge.
bool is_of_activity(RowReader row) {
  static const std::string activity(to_string(Gauge::activity));
  row.values(4);
  return row.text() == activity;
}

Witness witness_in(RowReader& row) {
  Witness witness;
  witness.when = lasting_in(row);
  witness.kind = parse_witness_kind(row.text());
  for (const auto field : {&Witness::subject, &Witness::source, &Witness::project, &Witness::nodes})
    witness.*field = row.symbol();
  if (!row.take_null()) witness.amount = Fraction::from_exact(row.text());
  witness.advice = row.symbol();
  return witness;
}

}  // namespace

const TableLayout& layout_of(RecordTable table) { return layouts.at(static_cast<std::size_t>(table)); }

RecordTable parse_record_table(std::string_view name) {
  const auto* const found = std::ranges::find(layouts, name, &TableLayout::name);
  if (found == layouts.end()) fail("{} is not a table of records", quote(name));
  return static_cast<RecordTable>(found - layouts.begin());
}

std::int64_t RecordCodec::id_of(const Request* request) {
  std::int64_t& id = ids_[request];
  if (id != 0) return id;
  const Row row = Row() << request->cpus.exact() << request->memory.exact() << encode(request->claims)
                        << (request->billing ? request->billing->exact() : "") << request->vm.type
                        << request->vm.cpus.exact() << request->vm.memory.exact();
  id = ledger_.number(
      "SELECT id FROM requests WHERE (cpus, memory, claims, billing, vm_type, vm_cpus, vm_memory) = (?, ?, ?, ?, ?, ?, "
      "?)",
      row);
  if (id == 0 || request_table().at(ledger_, id) != row) id = request_table().add(ledger_, row);
  return id;
}

const Request* RecordCodec::request_at(std::int64_t id) {
  const Request*& known = requests_[id];
  if (known != nullptr) return known;
  const Row stored = request_table().at(ledger_, id);
  RowReader row(stored);
  Request request;
  request.cpus = Fraction::from_exact(row.text());
  request.memory = Fraction::from_exact(row.text());
  request.claims = decode_claims(row.text());
  if (const std::string_view billing = row.text(); !billing.empty()) request.billing = Fraction::from_exact(billing);
  request.vm = {row.symbol(), Fraction::from_exact(row.text()), Fraction::from_exact(row.text())};
  return known = intern(std::move(request));
}

Row RecordCodec::row_of(const Run& run) {
  const auto& [usage, facts] = run;
  const auto unless = [](bool is_missing, auto value) { return is_missing ? std::nullopt : std::optional(value); };
  run_row_.clear();
  run_row_ << usage.when.start << unless(usage.when.end == distant_future, usage.when.end) << usage.project
           << usage.workload.view() << usage.uid << usage.user << usage.partition << usage.nodes << id_of(usage.request)
           << bool{usage.stopped} << static_cast<int>(facts.ending) << facts.qos << facts.state
           << unless(facts.waited == RunFacts::no_wait, usage.when.start - facts.waited)
           << unless(facts.zone_offset == RunFacts::no_zone, facts.zone_offset)
           << (facts.succeeded ? succeeded_mark : 0) + (facts.may_be_an_hour_later ? hour_mark : 0);
  return run_row_;
}

Run RecordCodec::run_in(RowReader& row) {
  Run run;
  auto& [usage, facts] = run;
  usage.when = lasting_in(row);
  usage.project = row.symbol();
  usage.workload = row.text();
  for (const auto field : {&Usage::uid, &Usage::user, &Usage::partition, &Usage::nodes}) usage.*field = row.symbol();
  usage.request = request_at(row.integer());
  usage.stopped = row.flag();
  facts.ending = static_cast<Ending>(row.integer());
  facts.qos = row.symbol();
  facts.state = row.symbol();
  if (const auto submitted = row.optional_instant())
    facts.waited = static_cast<std::int32_t>(usage.when.start - *submitted);
  facts.zone_offset = static_cast<std::int8_t>(row.optional_integer().value_or(RunFacts::no_zone));
  const std::int64_t marks = row.integer();
  facts.succeeded = (marks & succeeded_mark) != 0;
  facts.may_be_an_hour_later = (marks & hour_mark) != 0;
  return run;
}

std::vector<RecordRow> RecordCodec::rows_of(const Records& records) {
  std::vector<RecordRow> rows;
  rows.reserve(records.runs.size() + records.readings.size());
  const auto add = [&](RecordTable table, Interval when, Row values) {
    rows.push_back({table, {when.start, std::max(when.end, when.start + 1)}, std::move(values)});
  };
  for (std::size_t index = 0; index < records.runs.size(); ++index)
    add(RecordTable::usage, records.runs.usage[index].when, row_of(records.runs[index]));
  for (const LabelSpan& span : records.labels)
    add(RecordTable::labels, span.when, lasting(span.when) << span.project << span.workload << span.labels);
  for (const NodeReport& node : records.nodes)
    add(RecordTable::nodes, {}, own_time(node.when) << node.node << to_string(node.origin) << encode(node.pools));
  for (const MachineState& state : records.machines) {
    const auto request = state.request != nullptr ? std::optional(id_of(state.request)) : std::nullopt;
    add(RecordTable::placements, {},
        own_time(state.when) << state.uid << state.name << state.node << request << state.last_event);
  }
  for (const MachineChange& change : records.changes)
    add(RecordTable::moves, {}, Row() << change.uid << change.at << static_cast<int>(change.kind));
  for (const ProjectName& project : records.projects)
    add(RecordTable::project_ids, {}, Row() << project.id << project.name << project.since);
  for (const Reading& reading : records.readings)
    add(RecordTable::readings, {reading.start, reading.start + hour}, encode(reading));
  for (const Peak& peak : records.peaks) add(RecordTable::peaks, peak.when, encode(peak));
  for (const Witness& witness : records.witnesses) add(RecordTable::witnesses, witness.when, row_of_witness(witness));
  return rows;
}

void RecordCodec::add_record(RecordTable table, RowReader& row, Records& records) {
  switch (table) {
    case RecordTable::usage: return records.runs.push_back(run_in(row));
    case RecordTable::labels: {
      const Interval when = lasting_in(row);
      return records.labels.push_back({row.symbol(), std::string(row.text()), when, row.symbol()});
    }
    case RecordTable::nodes: {
      NodeReport& node = records.nodes.emplace_back();
      node.when = own_time_in(row);
      node.node = row.symbol();
      node.origin = parse_node_origin(row.text());
      const std::string_view text = row.text();
      auto pools = pools_.find(text);
      if (pools == pools_.end()) pools = pools_.emplace(text, decode_pools(text)).first;
      node.pools = pools->second;
      return;
    }
    case RecordTable::placements: {
      const auto when = own_time_in(row);
      return records.machines.push_back({row.symbol(), row.symbol(), row.symbol(),
                                         row.take_null() ? nullptr : request_at(row.integer()), row.optional_instant(),
                                         when});
    }
    case RecordTable::moves:
      return records.changes.push_back({row.symbol(), row.instant(), static_cast<MachineChange::Kind>(row.integer())});
    case RecordTable::project_ids:
      return records.projects.push_back({row.symbol(), row.symbol(), row.optional_instant()});
    case RecordTable::readings:
      if (only_activity_ && !is_of_activity(row)) return void(row.values(layout_of(table).count));
      return records.readings.push_back(decode_reading(row));
    case RecordTable::peaks: return records.peaks.push_back(decode_peak(row));
    case RecordTable::witnesses: return records.witnesses.push_back(witness_in(row));
  }
}

}  // namespace gpuacct
