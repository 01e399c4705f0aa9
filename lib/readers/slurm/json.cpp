#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"
#include "gres.h"
#include "outputs.h"
#include "runs.h"
#include "steps.h"
#include "strangers.h"

/// Every schema from v0.0.37 on. A release can emit older schemas too, so the shape decides, not the version.
namespace gpuacct::slurm {
namespace {

/// Plain, null, or wrapped as `{"set": true, "infinite": false, "number": 5}`.
std::optional<std::int64_t> number(Value value) {
  if (!value.is_object()) return value.integer();
  return value["set"].is_true() && !value["infinite"].is_true() ? value["number"].integer() : std::nullopt;
}

/// 0 stands for none.
std::optional<Instant> instant(Value value) {
  const std::int64_t epoch = number(value).value_or(0);
  if (epoch < 0 || epoch >= distant_future.epoch) fail("{} is not a time", epoch);
  return epoch == 0 ? std::nullopt : std::optional(Instant{epoch});
}

/// A string, or a list of them.
std::string joined_words(Value value, std::string_view separator) {
  if (!value.is_array()) return value.scalar();
  std::vector<std::string> parts;
  for (const Value item : value.items()) parts.push_back(item.scalar());
  return join(parts, separator);
}

std::string job_id(Value job, Value array_job, Value task, std::string_view tasks, Value het_job, Value offset) {
  // Older schemas write an unset number as one of the two largest of 32 bits.
  const auto is_set = [](Value value) { return number(value).value_or(INT64_MAX) < 0xfffffffe; };
  if (number(array_job) > 0 && is_set(task))
    return fmt::format("{}_{}", number(array_job).value_or(0), number(task).value_or(0));
  if (number(array_job) > 0 && !tasks.empty()) return fmt::format("{}_[{}]", number(array_job).value_or(0), tasks);
  if (number(het_job) > 0 && is_set(offset))
    return fmt::format("{}+{}", number(het_job).value_or(0), number(offset).value_or(0));
  if (!number(job)) fail("a job has no job_id; save the command's output again, unedited");
  return std::to_string(number(job).value_or(0));
}

std::optional<std::string_view> optional_text(Value value) {
  return value.exists() ? std::optional(value.text()) : std::nullopt;
}

NodeRecord read_node(Value node) {
  return make_node({.name = node["name"].text(),
                    .state = joined_words(node["state"], "+") + "+" + joined_words(node["state_flags"], "+"),
                    .gres = node["gres"].text(),
                    .gres_used = optional_text(node["gres_used"]),
                    .tres = node["tres"].text(),
                    .tres_used = node["tres_used"].text(),
                    .partitions = joined_words(node["partitions"], ","),
                    .reason = node["reason"].text(),
                    .features = joined_words(node["active_features"], ","),
                    .comment = node["comment"].text(),
                    .cpus = number(node[node["effective_cpus"].exists() ? "effective_cpus" : "cpus"]),
                    .cpus_used = number(node["alloc_cpus"]),
                    .memory = usable_memory(number(node["real_memory"]), number(node["specialized_memory"])),
                    .memory_used = number(node["alloc_memory"])});
}

/// Returns true if the group has GPU nodes with unlike processors. sinfo groups nodes whatever their total GRES is, and
/// gives that of one.
bool read_group(Value group, std::optional<Instant> updated, Records& records) {
  const std::vector<std::string> hosts = expand_hostlist(joined_words(group["nodes"]["nodes"], ","));
  bool has_gpus = false;
  for (const std::string& host : hosts) {
    NodeRecord record = make_node({.name = host,
                                   .state = joined_words(group["node"]["state"], "+"),
                                   .gres = group["gres"]["total"].text(),
                                   .gres_used = optional_text(group["gres"]["used"]),
                                   .partitions = group["partition"]["name"].scalar(),
                                   .reason = group["reason"]["description"].text()});
    has_gpus = !record.node.pools.empty();
    record.updated = updated;
    records.add_node(std::move(record));
  }
  const auto varies = [&](std::string_view key) {
    return number(group[key]["minimum"]) != number(group[key]["maximum"]);
  };
  return has_gpus && hosts.size() > 1 && (varies("cpus") || varies("sockets"));
}

JobRecord read_live_job(Value job) {
  const std::string submitted = std::to_string(number(job["submit_time"]).value_or(0));
  const std::string started = std::to_string(number(job["start_time"]).value_or(0));
  const std::string ended = std::to_string(number(job["end_time"]).value_or(0));
  JobText text{.id = job_id(job["job_id"], job["array_job_id"], job["array_task_id"], job["array_task_string"].text(),
                            job["het_job_id"], job["het_job_offset"]),
               .user = job["user_name"].text(),
               .account = job["account"].text(),
               .state = joined_words(job["job_state"], "+"),
               .nodes = job["nodes"].text(),
               .submitted = submitted,
               .tres = job["tres_alloc_str"].text(),
               .per_node = job["tres_per_node"].text(),
               .per_job = job["tres_per_job"].text(),
               .per_task = job["tres_per_task"].text(),
               .tasks = number(job["tasks"]).value_or(0),
               .requested = job["tres_req_str"].text(),
               .partition = job["partition"].text(),
               .qos = job["qos"].text(),
               .reason = job["state_reason"].text(),
               .started = started,
               .ended = ended,
               .has_time_limit = number(job["time_limit"]).value_or(INT64_MAX) < 0xfffffffe,
               .comment = job["comment"].text(),
               .can_requeue = job["requeue"].is_true() && job["batch_flag"].is_true(),
               .name = job["name"].text()};
  const std::vector<Value> details = job["gres_detail"].items();
  const std::vector<std::string> hosts = expand_hostlist(node_list(text.nodes));
  for (std::size_t index = 0; index < hosts.size() && hosts.size() == details.size(); ++index) {
    text.gres_by_nodes.emplace_back(hosts[index], details[index].text());
  }
  return make_job(text);
}

void read_steps(Value job, const std::string& id, Symbol cluster, Intake& intake) {
  for (const Value step : job["steps"].items()) {
    auto peak = read_step_usage(step);
    const auto start = peak ? instant(step["time"]["start"]) : std::nullopt;
    if (!peak || !start) continue;
    const Seconds elapsed = std::clamp<Seconds>(step["time"]["elapsed"].integer().value_or(0), 0, 3650 * day);
    peak->project = Symbol(job["account"].text());
    peak->workload = id;
    peak->when = {*start, instant(step["time"]["end"]).value_or(*start + elapsed)};
    add_peak(intake, cluster, std::move(*peak));
  }
}

/// Slurm 21.08 prints the time at which a job became eligible as its start. This corrects the start, and returns false
/// if nothing gives the true one.
bool mend_start(Value job, JobRow& run) {
  if (run.start != instant(job["time"]["eligible"])) return true;
  if (run.end && run.lasted) {
    run.start = std::max(run.start, *run.end - *run.lasted);
    return true;
  }
  std::optional<Instant> first;
  for (const Value step : job["steps"].items()) {
    if (const auto start = instant(step["time"]["start"])) first = std::min(first.value_or(*start), *start);
  }
  run.start = first.value_or(run.start);
  return first.has_value();
}

bool has_eligible_time_as_start(Value meta) {
  return meta["Slurm"]["release"].text().starts_with("21.08") || meta["plugin"]["type"].text().ends_with("dbv0.0.37");
}

void read_accounted_job(Value job, Symbol cluster, Value meta, Runs& runs, Intake& intake) {
  const bool mends_start = has_eligible_time_as_start(meta);
  const std::string id = job_id(job["job_id"], job["array"]["job_id"], job["array"]["task_id"], "",
                                job["het"]["job_id"], job["het"]["job_offset"]);
  within("job " + id, [&] {
    const Value time = job["time"];
    const auto start = instant(time["start"]);
    const std::vector<Value> allocated = job["tres"]["allocated"].items();
    if (!start || allocated.empty()) return;
    Tres tres;
    std::optional<std::int64_t> nodes;
    std::string gres;
    for (const Value entry : allocated) {
      const std::string_view type = entry["type"].text();
      const auto count = number(entry["count"]);
      if (type == "node") nodes = count;
      if (type == "gres" && count > 0) gres += entry["name"].scalar() + ",";
      if (count >= 0)
        tres.add(type == "gres" ? "gres/" + entry["name"].scalar() : std::string(type),
                 std::to_string(count.value_or(0)));
    }
    check_node_count(job["nodes"].text(), [&] { return nodes; });
    const std::string raw_id = std::to_string(number(job["job_id"]).value_or(0));
    const std::string state = joined_words(job["state"]["current"], "+");
    JobRow run{.cluster = cluster,
               .id = id,
               .raw_id = raw_id,
               .usage = {.project = Symbol(job["account"].text()),
                         .user = Symbol(job["user"].text()),
                         .partition = Symbol(job["partition"].text()),
                         .nodes = Symbol(node_list(job["nodes"].text())),
                         .request = intern(tres.request())},
               .start = *start,
               .end = instant(time["end"]),
               .running = holds_allocation(state)};
    if (const auto elapsed = instant(time["elapsed"]); time["elapsed"].exists()) {
      run.lasted = elapsed.value_or(Instant()).epoch + instant(time["suspended"]).value_or(Instant()).epoch;
    }
    read_job_state(before(state, "+"), run.facts);
    run.facts.qos = Symbol(job["qos"].scalar());
    run.submitted = instant(time["submission"]);
    // It may be from 21.08; for other releases this changes nothing.
    if (!meta.exists() && run.end) mend_start(job, run);
    if (mends_start && !mend_start(job, run)) {
      intake.draft<Records>(cluster)
          .topics.notes(Topic::history)
          .incomplete({"start-is-eligible-time", intake.name()},
                      "{}: Slurm 21.08's JSON does not say when a running job started; use \"{}\"", intake.name(),
                      sacct_command);
    }
    runs.add(run);
    runs.add_strangers(run, strangers_in_gres(gres, "AllocTRES"));
    read_steps(job, id, cluster, intake);
  });
}

void read_jobs(const Document& document, Symbol cluster, Intake& intake) {
  const Value meta = document.head()["meta"];
  Runs runs;
  const auto listed = instant(document.head()["last_update"]);
  // Only the jobs' fields tell squeue's document from sacct's. For an empty list, `meta` has to say which program made
  // it.
  bool accounted = document.size("jobs") == 0 && (contains(meta["plugin"]["type"].text(), "db") ||
                                                  contains(joined_words(meta["command"], " "), "sacct"));
  document.each("jobs", [&](Value job) {
    const Symbol own = job["cluster"].text().empty() ? cluster : Symbol(job["cluster"].text());
    if (!job["job_state"].exists()) {
      accounted = true;
      return read_accounted_job(job, own, meta, runs, intake);
    }
    auto& records = intake.draft<Records>(own);
    records.topics.mark(Topic::holdings);
    JobRecord record = read_live_job(job);
    record.listed = listed;
    records.add_job(std::move(record));
  });
  if (accounted) {
    runs.finish(intake, cluster);
  } else if (document.size("jobs") == 0) {
    intake.draft<Records>(cluster).topics.mark(Topic::holdings);
  }
}

/// Recognises a document that has lost its `meta` by the fields of its objects.
bool has_its_objects(const Document& document) {
  bool found = false;
  for (const std::string_view path : {"nodes", "sinfo", "jobs", "qos", "associations"}) {
    const auto look = [&](Value item) {
      const auto envelope = item.is_object() ? envelope_for(item) : std::nullopt;
      found = found || (envelope && envelope->path == path);
    };
    document.each(path, look, 0, 1);
  }
  return found;
}

/// Without their names, nodes cannot be told from those of another input.
void add_nameless(std::vector<Node> nodes, Value meta, const std::string& input, Records& records) {
  if (nodes.empty()) return;
  if (meta.exists()) fail("a node has no name; save the command's output again, unedited");
  records.add_unnamed_nodes(std::move(nodes));
  records.topics.notes(Topic::nodes)
      .incomplete({"nodes-without-names", input},
                  "{}: it has GRES without a node's name, so it counts only if no other input has nodes; give the "
                  "whole of '{}'",
                  input, nodes_command);
}

}  // namespace

bool read_json(const Document& document, Intake& intake) {
  const Value head = document.head();
  const Value meta = head["meta"];
  const bool has_list = head["nodes"].is_array() || head["sinfo"].is_array() || head["jobs"].is_array();
  if (!meta["Slurm"].exists() && !meta["slurm"].exists() && !(has_list && (meta.exists() || head["errors"].exists())) &&
      !has_its_objects(document))
    return false;
  for (const Value error : head["errors"].items()) {
    fail("Slurm reported an error, so the data may be partial: {}; mend that and run the command again",
         quote(error[error["description"].text().empty() ? "error" : "description"].text()));
  }
  const Symbol cluster(meta["slurm"]["cluster"].text());
  if (!has_list && !read_json_limits(document, cluster, intake))
    fail("this JSON from Slurm has no nodes, jobs, associations or QOS, which are all that gpuacct reads; use '{}'",
         nodes_command);
  if (!has_list) return true;
  if (head["jobs"].is_array()) {
    read_jobs(document, cluster, intake);
    return true;
  }
  auto& records = intake.draft<Records>(cluster);
  records.topics.mark(Topic::nodes);
  const auto updated = instant(head["last_update"]);
  std::vector<Node> nameless;
  document.each("nodes", [&](Value node) {
    NodeRecord record = read_node(node);
    if (record.node.name.empty()) return nameless.push_back(std::move(record.node));
    record.updated = updated;
    records.add_node(std::move(record));
  });
  add_nameless(std::move(nameless), meta, intake.name(), records);
  document.each("sinfo", [&](Value group) {
    if (!read_group(group, updated, records)) return;
    records.topics.notes(Topic::nodes)
        .incomplete({"sinfo-groups-nodes", intake.name()},
                    "{}: sinfo --json has put unlike nodes in one group, and gives the GRES of only one; add -N",
                    intake.name());
  });
  return true;
}

}  // namespace gpuacct::slurm
