#include "machines.h"

#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"
#include "gpuacct/readers/marks.h"
#include "gpuacct/readers/namesakes.h"
#include "links.h"
#include "machine_types.h"
#include "quotas.h"

namespace gpuacct::gcloud {
namespace {

using Machine = Machines::Machine;
using Instance = Machines::Instance;
using Reservation = Machines::Reservation;

std::optional<Instant> time_in(Value object, const char* key) {
  if (!object[key].exists()) return std::nullopt;
  return within(key, [&] { return parse_instant(object[key].scalar()); });
}

std::int64_t count_in(Value object, const char* key) {
  return object[key].exists() ? within(key, [&] { return parse_count(object[key].scalar()); }) : 0;
}

/// Google names the machine types with TPUs `ct6e-standard-4t` or `tpu7x-standard-4t`, and the accelerators alike.
bool is_tpu(std::string_view name) {
  return contains(lower(name), "tpu") || (name.starts_with("ct") && name.size() > 2 && is_digit(name[2]));
}

/// The A and G families have GPUs built in, except for the shared-core `g1-small`.
bool may_have_gpus(std::string_view type) {
  const bool is_family = type.size() > 2 && (type[0] == 'a' || type[0] == 'g') && is_digit(type[1]);
  return contains(type, "gpu") || (is_family && !type.starts_with("g1-"));
}

Witness uncounted(Symbol name, std::string_view source) {
  return {.kind = is_tpu(name.str()) ? Witness::Kind::accelerator : Witness::Kind::unread,
          .subject = name,
          .source = Symbol(source)};
}

/// Built-in GPUs are listed like attached ones, so the machine type counts them only where there is no list.
void read_accelerators(Value properties, Machine& machine) {
  const std::string& type = machine.type.str();
  const auto implied = catalogue::implied_by(type);
  Unit unit{.resource = Symbol("gpu"), .hint = implied ? machine.type : Symbol(), .cut = Cut::whole()};
  for (const Value accelerator : properties["guestAccelerators"].items()) {
    const Symbol name = last_segment(accelerator["acceleratorType"].scalar());
    const std::int64_t count = count_in(accelerator, "acceleratorCount");
    if (count == 0 && accelerator["acceleratorCount"].exists()) continue;
    if (count > 0 && name.str().starts_with("nvidia-")) {
      unit.type = unit.product = name;
      machine.claims.push_back({unit, count});
    } else {
      machine.uncounted.push_back(uncounted(name.empty() ? Symbol("guestAccelerators") : name, "accelerator"));
    }
  }
  if (!machine.claims.empty()) return;
  if (implied) {
    machine.claims.push_back({unit, implied->cards.value_or(1).ceil()});
  } else if (machine.uncounted.empty() && (is_tpu(type) || may_have_gpus(type))) {
    machine.uncounted.push_back(uncounted(machine.type, "machine type"));
  }
}

Witness unread_reservation(const std::string& name, std::string_view why) {
  return {.subject = Symbol("reservation/" + name),
          .source = Symbol("reservation"),
          .advice = Symbol(fmt::format(
              "{}, so any GPUs in it are not counted; if it has none, list it in accepted_differences", why))};
}

/// An aggregate reservation is for a number of accelerators in machines of any size. TPUs are reserved this way.
std::vector<Witness> uncounted_in_aggregate(Value aggregate, const std::string& name) {
  std::vector<Witness> all;
  const bool is_of_tpus = is_tpu(aggregate["vmFamily"].text());
  for (const Value resource : aggregate["reservedResources"].items()) {
    const Symbol type = last_segment(resource["accelerator"]["acceleratorType"].scalar());
    if (is_of_tpus || is_tpu(type.str()))
      all.push_back({.kind = Witness::Kind::accelerator, .subject = type, .source = Symbol("reservation")});
  }
  if (!all.empty() && all.size() == aggregate["reservedResources"].items().size()) return all;
  if (!is_of_tpus) return {unread_reservation(name, "is not for a number of VMs")};
  return {
      {.kind = Witness::Kind::accelerator, .subject = Symbol("reservation/" + name), .source = Symbol("reservation")}};
}

void add_uncounted(const Machine& machine, Symbol node, Interval when, std::vector<Witness>& witnesses) {
  for (Witness witness : machine.uncounted) {
    witness.project = machine.project;
    witness.nodes = node;
    witness.when = when;
    witnesses.push_back(witness);
  }
}

void read_machine(Value object, Value properties, Machine& machine) {
  machine.id = object["id"].scalar();
  machine.project = project_in(object["selfLink"].scalar() + object["zone"].scalar());
  machine.zone = last_segment(object["zone"].scalar());
  machine.type = last_segment(properties["machineType"].scalar());
  machine.status = Symbol(object["status"].scalar());
  if (machine.name.empty() || machine.project.empty() || machine.zone.empty() || machine.status.empty())
    fail("its name, zone or status is missing; use --format=json, with no list of fields");
  read_accelerators(properties, machine);
  machine.changed = machine.created = time_in(object, "creationTimestamp");
  if (machine.id.empty()) machine.id = fmt::format("{}/{}/{}", machine.project.str(), machine.zone.str(), machine.name);
}

bool is_any(Symbol status, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, status.str()) > 0;
}

std::string command(std::string_view what, const Machine& machine) {
  return fmt::format("gcloud compute {} {} --zone={} --project={}", what, shell_word(machine.name),
                     shell_word(machine.zone.str()), shell_word(machine.project.str()));
}

Stop stop_of(const Instance& instance) {
  if (instance.in_gke || instance.in_group)
    return {.caveat = "its instance group would recreate it; shrink the group or the node pool"};
  return {command("instances stop", instance), command("instances start", instance),
          "its persistent disks are kept; starting it again needs a free GPU in the zone"};
}

Holding holding_of(const Instance& instance, Symbol node) {
  Holding holding{.id = instance.name,
                  .uid = instance.id,
                  .project = instance.project,
                  .placements = {{node, instance.claims}},
                  .owner = {Symbol("vm"), instance.name, stop_of(instance), instance.keep, instance.expires},
                  .since = instance.holds ? instance.started : instance.created,
                  .partition = instance.provisioning};
  (instance.holds ? holding.draws : holding.needs) =
      draws_of(instance.claims, instance.zone, is_any(instance.provisioning, {"spot", "flex-start"}));
  if (instance.status.str() == "RUNNING") return holding;
  holding.reason = instance.status.str();
  holding.state = is_any(instance.status, {"PROVISIONING", "STAGING", "REPAIRING"}) ? Holding::State::starting
                  : instance.holds                                                  ? Holding::State::terminating
                                                                                    : Holding::State::waiting;
  if (holding.state == Holding::State::starting && instance.halted > instance.started) holding.since.reset();
  return holding;
}

Node node_of(const Machine& machine, Symbol name, std::int64_t vms) {
  Node node{.name = name, .uid = machine.id, .state = machine.status, .machine = machine.type};
  for (const Claim& claim : machine.claims) {
    const std::int64_t units = (claim.units * vms).to_integer();
    node.pools.push_back({.unit = claim.unit, .capacity = units, .usable = units});
  }
  // The machine type can confirm the count only if the count did not come from it.
  const auto implied = catalogue::implied_by(machine.type.str());
  if (implied && !implied->partial && !machine.claims.front().unit.type.empty())
    node.pools.front().counts.push_back({Symbol("machine type"), implied->cards.value_or(0) * vms});
  return node;
}

/// Google reports only an instance's latest run. An instance that is being started again has no new run yet.
void add_sighting(const Instance& instance, Symbol node, Instant now, Records& records) {
  if (!instance.started) return;
  const bool ended = instance.halted >= instance.started;
  if (!ended && !instance.holds) return;
  const bool resumed = instance.halted > instance.started && instance.status.str() == "RUNNING";
  if (resumed && !instance.claims.empty()) {
    records.witnesses.push_back(
        {.subject = Symbol(instance.name),
         .source = Symbol("instance"),
         .project = instance.project,
         .nodes = node,
         .when = {.start = instance.halted.value_or(now)},
         .advice = Symbol("runs, and its last start is older than its last halt, so nothing says when it was resumed; "
                          "to take the hours as they are, list it in accepted_differences")});
  }
  const bool lasts = !ended || instance.status.str() == "RUNNING";
  const Interval when{*instance.started, lasts ? distant_future : std::min(now, instance.halted.value_or(now))};
  if (when.clip({.end = now}).empty()) return;
  add_uncounted(instance, node, when, records.witnesses);
  const Request* const request = intern({.claims = instance.claims, .vm = size_of_type(instance.type)});
  records.runs.push_back({{.when = when,
                           .workload = instance.name,
                           .project = instance.project,
                           .partition = instance.provisioning,
                           .nodes = node,
                           .request = request,
                           .uid = Symbol(instance.id)},
                          {.ending = lasts ? Ending::open : Ending::known}});
}

/// The VMs that use a reservation are in the list of instances, so only the rest of it is added.
void add_idle_part(const Reservation& reservation, Symbol name, Cluster& cluster) {
  const std::int64_t idle = reservation.count - reservation.in_use;
  if (idle <= 0) return;
  Node& node = cluster.snapshot.nodes.emplace_back(node_of(reservation, name, idle));
  const std::int64_t gpus = node.pools.front().usable;
  for (Pool& pool : node.pools)
    pool.usable = pool.usable / idle * std::clamp<std::int64_t>(reservation.assured - reservation.in_use, 0, idle);
  node.held.emplace();
  node.available = reservation.holds;
  if (!node.available) node.reason = "the reservation is " + reservation.status.str();
  if (!node.available) return;
  cluster.snapshot.findings.push_back(
      {.check = Symbol("reservation-idle"),
       .subject = fmt::format("{}/{}", reservation.project.str(), reservation.name),
       .message = fmt::format("{} of its {} are idle, with {}; Google charges for them as if they ran", idle,
                              counted(static_cast<std::size_t>(reservation.count), "VM"),
                              counted(static_cast<std::size_t>(gpus), "GPU")),
       .fix = reservation.in_use == 0
                  ? "start VMs in it, or give it up: " + command("reservations delete", reservation)
                  : fmt::format("{} --vm-count={}", command("reservations update", reservation), reservation.in_use),
       .project = reservation.project,
       .nodes = name});
}

template <typename Kind>
void put_machine(std::map<std::string, Kind>& all, const Kind& machine) {
  all[machine.id] = std::max(all[machine.id], machine);
}

/// A node has its machine's plain name, unless several zones or projects use that name.
template <typename Kind>
std::map<std::string, Symbol> node_names(const std::map<std::string, Kind>& all, std::string_view prefix) {
  std::map<std::string, int> counts;
  for (const auto& [id, machine] : all) ++counts[machine.name];
  std::map<std::string, Symbol> names;
  for (const auto& [id, machine] : all) {
    const std::string place = fmt::format(".{}.{}", machine.zone.str(), machine.project.str());
    names[id] = Symbol(fmt::format("{}{}{}", prefix, machine.name, counts[machine.name] > 1 ? place : ""));
  }
  return names;
}

}  // namespace

void Machines::saw_list() {
  for (const Topic topic : {Topic::nodes, Topic::holdings, Topic::owners}) topics.mark(topic);
}

void Machines::add_instance(Value object) {
  saw_list();
  Instance instance;
  instance.name = object["name"].scalar();
  within("instance " + quote(instance.name), [&] {
    read_machine(object, object, instance);
    instance.holds = !is_any(instance.status, {"TERMINATED", "STOPPED", "SUSPENDED", "PENDING"});
    instance.started = time_in(object, "lastStartTimestamp");
    const auto [first, last] =
        std::minmax({time_in(object, "lastStopTimestamp"), time_in(object, "lastSuspendedTimestamp")});
    instance.halted = first && first >= instance.started ? first : last;
    instance.changed = std::max({instance.created, instance.started, last});
    if (!instance.started && instance.status.str() == "RUNNING") instance.started = instance.created;
    const Value scheduling = object["scheduling"];
    const std::string model = replace_all(lower(scheduling["provisioningModel"].scalar()), "_", "-");
    if (model != "standard") instance.provisioning = Symbol(model);
    if (scheduling["preemptible"].is_true()) instance.provisioning = Symbol("spot");
    const Value labels = object["labels"];
    instance.in_gke = labels["goog-gke-node"].exists();
    instance.in_group = std::ranges::any_of(object["metadata"]["items"].items(),
                                            [](Value item) { return item["key"].text() == "created-by"; });
    const auto keep = labels["gpuacct-keep"].exists() ? std::optional(labels["gpuacct-keep"].scalar()) : std::nullopt;
    const Marks marks = read_marks(keep, labels["gpuacct-expires"].text());
    instance.keep = marks.keep;
    instance.expires = marks.expires;
    instance.unreadable_expiry = marks.unreadable;
  });
  put_machine(instances_, instance);
}

void Machines::add_reservation(Value object) {
  topics.mark(Topic::nodes);
  Reservation reservation;
  reservation.name = object["name"].scalar();
  const Value specific = object["specificReservation"];
  within("reservation " + quote(reservation.name), [&] {
    read_machine(object, specific["instanceProperties"], reservation);
    if (!specific.exists())
      reservation.uncounted = uncounted_in_aggregate(object["aggregateReservation"], reservation.name);
    reservation.holds = is_any(reservation.status, {"READY", "UPDATING"});
    reservation.count = count_in(specific, "count");
    reservation.in_use = count_in(specific, "inUseCount");
    reservation.assured = specific["assuredCount"].exists() ? count_in(specific, "assuredCount") : reservation.count;
    if (specific.exists() && reservation.type.empty() && reservation.claims.empty() && reservation.uncounted.empty())
      reservation.uncounted = {unread_reservation(reservation.name, "does not say what its VMs are")};
  });
  put_machine(reservations_, reservation);
}

void Machines::absorb(Draft& other) {
  const auto& more = dynamic_cast<Machines&>(other);
  for (const auto& [id, instance] : more.instances_) put_machine(instances_, instance);
  for (const auto& [id, reservation] : more.reservations_) put_machine(reservations_, reservation);
}

void Machines::finish(Cluster& cluster, Batch& batch, const ReadOptions& options) {
  Records records;
  // Stopped instances without GPUs are recorded too. GPUs can be added to one later, and its last run must not get
  // them.
  for (const auto& [id, instance] : instances_) {
    if (instance.claims.empty()) add_sighting(instance, Symbol(instance.name), options.now, records);
    if (instance.holds) add_uncounted(instance, Symbol(instance.name), {}, cluster.snapshot.witnesses);
  }
  for (const auto& [id, reservation] : reservations_) {
    // The VMs in use are already among the instances.
    if (reservation.count == 0 || reservation.in_use < reservation.count)
      add_uncounted(reservation, {}, {}, cluster.snapshot.witnesses);
  }
  const auto has_no_gpu = [](const auto& entry) { return entry.second.claims.empty(); };
  std::erase_if(instances_, has_no_gpu);
  std::erase_if(reservations_, has_no_gpu);
  for (const auto& [id, name] : node_names(instances_, "")) {
    const Instance& instance = instances_.at(id);
    add_sighting(instance, name, options.now, records);
    if (instance.status.str() == "PENDING") cluster.snapshot.waiting.push_back(holding_of(instance, {}));
    if (!instance.holds) continue;
    cluster.snapshot.holdings.push_back(holding_of(instance, name));
    report_expiry(cluster.snapshot.holdings.back(), "gpuacct-expires", instance.unreadable_expiry,
                  cluster.snapshot.findings);
    Node& node = cluster.snapshot.nodes.emplace_back(node_of(instance, name, 1));
    node.held = instance.claims;
    if (!instance.provisioning.empty()) node.partitions = {instance.provisioning};
    node.in_flux = instance.status.str() != "RUNNING";
  }
  if (options.wants_history && topics.has(Topic::holdings))
    batch.add_snapshot(options.now).records = std::move(records);
  tell_namesakes_apart(cluster.snapshot.holdings);
  for (const auto& [id, name] : node_names(reservations_, "reservation/")) {
    add_idle_part(reservations_.at(id), name, cluster);
  }
  const auto is_used = [](const auto& entry) { return entry.second.in_use > 0; };
  if (!cluster.topics.has(Topic::holdings) && std::ranges::any_of(reservations_, is_used)) {
    cluster.topics.notes(Topic::nodes)
        .note({"reservations-without-instances", cluster.name},
              "{}: only the idle part of a reservation is shown; add 'gcloud compute instances list --format=json'",
              cluster.name.str());
  }
}

}  // namespace gpuacct::gcloud
