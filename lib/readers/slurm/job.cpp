#include "job.h"

#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/unicode.h"
#include "gpuacct/model/job_name.h"
#include "gpuacct/readers/marks.h"
#include "gres.h"
#include "strangers.h"

namespace gpuacct::slurm {
namespace {

bool has_word(std::string_view state, std::initializer_list<std::string_view> wanted) {
  const std::string text = upper(before(state, " "));
  return std::ranges::any_of(split(text, '+'),
                             [&](std::string_view word) { return std::ranges::count(wanted, word) > 0; });
}

std::vector<Claim> times(std::vector<Claim> claims, const Fraction& factor) {
  for (Claim& claim : claims) claim.units = claim.units * factor;
  return claims;
}

/// Requests are per node, per job or per task, and are used only where nothing says what was allocated.
std::vector<Claim> total_of(const JobText& text, std::int64_t nodes) {
  for (const auto& claims : {to_claims(parse_gres(text.job_gres)), Tres::parse(text.tres).claims(),
                             to_claims(parse_gres(text.per_job)), times(to_claims(parse_gres(text.per_node)), nodes),
                             times(to_claims(parse_gres(text.per_task)), std::max<std::int64_t>(1, text.tasks))}) {
    if (!claims.empty()) return claims;
  }
  return {};
}

/// Where accounting has no typed GPUs, only the request names the type.
void give_types(const JobText& text, std::vector<Claim>& claims) {
  for (const std::string_view list : {text.per_job, text.per_node, text.per_task}) {
    const std::vector<Claim> asked = to_claims(parse_gres(list));
    for (Claim& claim : claims) {
      if (asked.size() == 1 && claim.unit.type.empty() && claim.unit.is_met_by(asked.front().unit))
        claim.unit = asked.front().unit;
    }
  }
}

void read_placement(const JobText& text, JobRecord& record) {
  std::vector<Placement>& placements = record.holding.placements;
  for (const auto& [nodes, gres] : text.gres_by_nodes) {
    const std::vector<Claim> claims = to_claims(parse_gres(gres));
    for (const std::string& node : claims.empty() ? std::vector<std::string>() : expand_hostlist(nodes)) {
      placements.push_back({Symbol(node), claims});
    }
  }
  record.detail = JobRecord::Detail::stated;
  if (!placements.empty()) return;
  const std::vector<std::string> nodes = expand_hostlist(node_list(text.nodes));
  const std::int64_t count = std::max<std::int64_t>(1, std::ssize(nodes));
  const std::vector<Claim> total = total_of(text, count);
  // Nodes can differ (5 GPUs may be 4 and 1), unless the job got just what it asked for on each.
  const bool even = total.size() == 1 && units_of(to_claims(parse_gres(text.per_node))) * count == units_of(total);
  record.detail = even || nodes.size() == 1 ? JobRecord::Detail::worked_out : JobRecord::Detail::in_total;
  if (even && !nodes.empty()) {
    for (const std::string& node : nodes) placements.push_back({Symbol(node), times(total, Fraction(1, count))});
  } else if (!total.empty()) {
    placements.push_back({Symbol(node_list(text.nodes)), total});
  }
}

bool has_cut_tasks(std::string_view id) { return contains(id, "[") && (!id.ends_with(']') || contains(id, "...")); }

/// How many tasks `27_[1-9:2,12%2]` stands for. A list that Slurm has cut counts for what is left of it.
std::int64_t tasks_in(std::string_view id) {
  std::int64_t count = 0;
  for (const std::string_view range : split(before(before(after(id, "_["), "]"), "%"), ',')) {
    const std::int64_t first = std::clamp<std::int64_t>(to_integer(before(range, "-")).value_or(0), 0, INT32_MAX);
    const std::int64_t last = to_integer(before(after(range, "-"), ":")).value_or(first);
    const std::int64_t step = std::max<std::int64_t>(1, to_integer(after(range, ":")).value_or(1));
    count += (std::clamp<std::int64_t>(last, first, INT32_MAX) - first) / step + 1;
  }
  return count;
}

/// In a federation, the bits of a job id above the lowest 26 hold the number of the cluster where it was submitted.
bool is_federated(std::string_view id) { return to_integer(id).value_or(0) >= std::int64_t{1} << 26U; }

Stop stop_for(const JobText& text, bool running) {
  if (text.id.empty() || !is_digit(text.id.front()) || printable(text.id) != text.id)
    return {.caveat = "Its id is not one that Slurm gives."};
  if (!text.id_doubt.empty()) return {.caveat = std::string(text.id_doubt)};
  if (has_cut_tasks(text.id))
    return {.caveat = "Slurm has cut its list of tasks. Save the jobs again with SLURM_BITSTR_LEN=0 to get a command."};
  const std::string cluster = text.cluster.empty() ? "" : shell_word(fmt::format("--clusters={}", text.cluster)) + " ";
  // `scancel 7+0` cancels every component, and Slurm refuses to cancel one component of a job that waits.
  if (contains(text.id, "+") && (!running || text.id.ends_with("+0"))) {
    return {.caveat = fmt::format(
                "This component of a heterogeneous job cannot be cancelled alone; 'scancel {}' cancels all of them.",
                cluster + shell_word(before(text.id, "+")))};
  }
  const std::string id = shell_word(contains(text.id, "%") ? std::string(before(text.id, "%")) + "]" : text.id);
  if (!running || !text.can_requeue || contains(text.id, "+")) return {.command = "scancel " + cluster + id};
  return {"scontrol requeuehold " + id, "scontrol release " + id,
          fmt::format("It starts from the beginning when it is released; 'scancel {}' ends it for good.", id)};
}

/// A job's comment takes the place of labels: `gpuacct/keep`, `gpuacct/expires=2026-01-31`.
Marks marks_in(std::string_view comment) {
  Marks marks;
  const std::string spaced = replace_all(replace_all(comment, ",", " "), ";", " ");
  for (const std::string_view word : words(spaced)) {
    if (before(word, "=") == "gpuacct/keep") marks.add(read_marks(after(word, "="), ""));
    if (before(word, "=") == "gpuacct/expires") marks.add(read_marks(std::nullopt, after(word, "=")));
  }
  return marks;
}

Holding::State state_of(std::string_view state) {
  if (has_word(state, {"COMPLETING", "CG"})) return Holding::State::terminating;
  if (has_word(state, {"PENDING", "PD"})) return Holding::State::waiting;
  if (has_word(state, {"SUSPENDED", "S", "STOPPED", "ST"})) return Holding::State::stopped;
  return has_word(state, {"CONFIGURING", "CF"}) ? Holding::State::starting : Holding::State::running;
}

void read_description(const JobText& text, JobRecord& record) {
  Holding& holding = record.holding;
  holding.state = state_of(text.state);
  holding.partition = Symbol(text.partition);
  holding.queue = holding.partition;
  if (record.running && text.has_time_limit) record.deadline = text.ended;
  record.tres = record.waits() && !text.requested.empty() ? text.requested : text.tres;
  record.since = record.waits() ? text.submitted : text.started;
  if (text.qos) record.qos = Symbol(*text.qos);
  if (record.waits()) {
    JobText asking = text;
    asking.tres = record.tres;
    std::vector<Claim> claims = total_of(asking, 1);
    give_types(text, claims);
    if (!claims.empty()) holding.placements.push_back({{}, times(claims, tasks_in(text.id))});
    if (has_cut_tasks(text.id)) {
      holding.size_doubt =
          Symbol(fmt::format("job {} has more waiting tasks than are counted, because its list of them is cut; save "
                             "the jobs again with SLURM_BITSTR_LEN=0",
                             before(text.id, "_")));
    }
  }
  if (holding.placements.empty()) return;
  const Request request = Tres::parse(record.tres).request();
  holding.cpus = request.cpus * tasks_in(text.id);
  holding.memory = request.memory * tasks_in(text.id);
  const Marks marks = marks_in(text.comment);
  holding.owner = {Symbol("job"), text.id, stop_for(text, record.running), marks.keep, marks.expires};
  if (!text.name.empty()) holding.labels.add(job_name_label, printable(text.name));
  record.unreadable_expiry = marks.unreadable;
  if (text.reason != "None") holding.reason = text.reason;
}

std::vector<Witness> strangers_of(const JobText& text) {
  std::vector<Witness> found = strangers_in_tres(text.tres, "a job's TRES");
  for (const std::string_view list : {text.job_gres, text.per_job, text.per_node, text.per_task}) {
    if (found.empty()) found = strangers_in_gres(list, "a job's GRES");
  }
  for (Witness& witness : found) {
    witness.project = Symbol(text.account);
    witness.nodes = Symbol(node_list(text.nodes));
  }
  return found;
}

/// True if any field mentions a GRES. That is all there is to go by for a job that has ended.
bool shows_gres(const JobText& text) {
  const auto lists = {text.tres, text.job_gres, text.per_job, text.per_node, text.per_task};
  return std::ranges::any_of(lists,
                             [](std::string_view list) { return contains(list, "gres") || contains(list, "gpu"); });
}

}  // namespace

bool holds_allocation(std::string_view state) {
  return has_word(state, {"RUNNING", "R", "SUSPENDED", "S", "COMPLETING", "CG", "CONFIGURING", "CF", "STOPPED", "ST",
                          "SIGNALING", "SI"});
}

std::string array_id(std::string_view array, std::string_view tasks) {
  return all_digits(tasks) ? fmt::format("{}_{}", array, tasks) : fmt::format("{}_[{}]", array, tasks);
}

std::string_view node_list(std::string_view text) {
  return text == "None assigned" || text == "None" || text.starts_with('(') ? std::string_view() : text;
}

JobRecord make_job(const JobText& text) {
  JobRecord record{.holding = {.id = text.id, .project = Symbol(text.account), .user = Symbol(before(text.user, "("))}};
  if (!text.submitted.empty()) record.holding.uid = fmt::format("{} {} {}", text.id, text.user, text.submitted);
  // Each cluster of a federation that may run the job has a copy, with its own submit time.
  if (is_federated(text.id)) record.holding.uid = fmt::format("{} {}", text.id, record.holding.user.str());
  record.running = holds_allocation(text.state);
  // In a federation, a job's first cluster keeps it as pending and revoked while a sibling runs it.
  record.ended = !record.running && (!has_word(text.state, {"PENDING", "PD"}) || has_word(text.state, {"REVOKED"}));
  within("job " + text.id, [&] {
    if (record.running) read_placement(text, record);
    if (!record.ended) read_description(text, record);
  });
  if (record.running) record.strangers = strangers_of(text);
  if (record.waits()) return record;
  record.nodes = node_list(text.nodes);
  record.until = text.ended;
  record.ran = text.ran;
  record.may_have_gpus = record.ended ? shows_gres(text) : !record.holding.placements.empty();
  return record;
}

}  // namespace gpuacct::slurm
