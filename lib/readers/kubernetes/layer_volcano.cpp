#include <algorithm>

#include "card_register.h"
#include "client.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"
#include "labels.h"
#include "layers.h"
#include "queue_tree.h"
#include "scene.h"

/// Volcano: its queues, the Jobs that wait in them without pods, and its virtual GPUs.
namespace gpuacct::kubernetes {
namespace {

constexpr std::string_view volcano_api = "scheduling.volcano.sh";
constexpr std::string_view job_kind = "Job.batch.volcano.sh";
constexpr std::string_view vgpus = "volcano.sh/vgpu-number";
constexpr std::string_view vgpu_cores = "volcano.sh/vgpu-cores";
constexpr std::string_view vgpu_memory = "volcano.sh/vgpu-memory";

struct VolcanoQueue : TreeQueue {};

/// A Job or a PodGroup.
struct Gang {
  Ref self;
  Lineage lineage;
  std::string queue;
  std::vector<PodSet> sets;
  bool is_pending = false;
  std::string reason;
};
struct VolcanoJob : Gang {};
struct VolcanoPodGroup : Gang {};

void read_cards(Value object, NodeObject& node) {
  const Value capacity = object["status"]["capacity"];
  // The annotation and the resource linger on a node that has gone back to another plugin.
  if (!capacity[vgpus].exists() || capacity[vgpus].scalar() == "0") return;
  node.divides_memory = capacity[vgpu_memory].scalar() != "0";
  constexpr std::string_view key = "volcano.sh/node-vgpu-register";
  if (const std::string_view cards = trim(object["metadata"]["annotations"][key].text()); !cards.empty()) {
    return within(key, [&] {
      register_cards(read_card_list(cards, 3, 4), classify(vgpus).unit, Symbol("Volcano's register"), node);
    });
  }
  for (Pool& pool : node.node.pools) {
    if (pool.unit.resource.str() != vgpus || pool.capacity.value_or(0) == 0) continue;
    // A card has 100 cores, unless the site oversells them, so labels come first.
    const std::int64_t cards = to_integer(capacity[vgpu_cores].scalar()).value_or(0) / 100;
    if (!pool.cards && cards > 0 && *pool.capacity % cards == 0) {
      add_count(pool, {Symbol(vgpu_cores), cards});
      pool.unit.cut.share(Sharing::replica, *pool.capacity / cards);
    }
    const auto product = catalogue::read_name(pool.unit.product.str()).product;
    pool.card_memory_mib = pool.memory_mib > 0 || !product ? pool.memory_mib : std::int64_t{1024} * product->memory_gb;
  }
}

void read_gang_of_pod(const PodView& view, PodObject& pod) {
  if (!pod.wants_gpus()) return;
  read_grants(view.annotations, "volcano.sh/vgpu-ids-new", pod);
  for (const std::string_view key : {"scheduling.k8s.io/group-name", "scheduling.volcano.sh/group-name"}) {
    if (view.annotations[key].exists()) pod.group = view.annotations[key].scalar();
  }
  for (const std::string_view key : {"scheduling.volcano.sh/queue-name", "volcano.sh/queue-name"}) {
    if (view.annotations[key].exists()) pod.queue = {volcano_api, view.annotations[key].scalar()};
  }
}

/// A pod that asks only for cores gets all of a card's memory, unless the node does not hand out memory.
void share_by_cores(const NodeObject& node, const PodObject& pod, std::vector<Claim>& claims) {
  const Demand& demand = pod.asks.demand;
  if (node.divides_memory || claims.size() != 1 || demand.of(vgpu_cores).is_zero()) return;
  if (demand.of("volcano.sh/vgpu-memory-percentage").is_zero())
    claims.front().portion = Portion{.of_card = demand.of(vgpu_cores) / 100};
}

std::any read_queue(Value object) {
  const Value spec = object["spec"];
  const Value allocated = object["status"]["allocated"];
  VolcanoQueue queue{{.parent = spec["parent"].scalar()}};
  std::set<std::string_view> resources;
  for (const Value amounts : {spec["capability"], spec["deserved"], spec["guarantee"]["resource"], allocated}) {
    for (const auto& [resource, amount] : amounts.members()) {
      if (limit_on(resource).unit || spec["capability"][resource].exists()) resources.insert(resource);
    }
  }
  // A queue without a limit on GPUs still has a row, so that it is known to have none.
  if (std::ranges::none_of(resources, [](std::string_view name) { return limit_on(name).unit.has_value(); }))
    resources.insert("nvidia.com/gpu");
  for (const std::string_view resource : resources) {
    const auto figure = [&](Value amounts) -> std::optional<Fraction> {
      if (!amounts[resource].exists()) return std::nullopt;
      return within(resource, [&] { return parse_quantity(amounts[resource].scalar()); });
    };
    Quota& quota = queue.limits.emplace_back(limit_on(resource));
    quota.limit = figure(spec["capability"]);
    quota.used = figure(allocated).value_or(0);
    quota.queue->guaranteed = std::max(figure(spec["deserved"]), figure(spec["guarantee"]["resource"]));
    quota.queue->closed = object["status"]["state"].text().starts_with("Clos");
    if (shell_word(resource) != resource) continue;
    quota.raise = {fmt::format(R"({} patch queues.{} {} --type=merge -p '{{"spec":{{"capability":{{"{}":")",
                               client_name(), volcano_api, shell_word(object["metadata"]["name"].scalar()), resource),
                   R"("}}}')"};
  }
  return queue;
}

Gang read_gang(std::string_view kind, Value object, std::string_view phase) {
  Gang gang{.self = {std::string(kind), object["metadata"]["name"].scalar()}};
  gang.lineage = read_lineage(object["metadata"]);
  gang.queue = object["spec"]["queue"].exists() ? object["spec"]["queue"].scalar() : "default";
  gang.is_pending = phase.empty() || phase == "Pending" || phase == "Inqueue";
  return gang;
}

std::any read_job(Value object) {
  const Value state = object["status"]["state"];
  VolcanoJob job{read_gang(job_kind, object, state["phase"].text())};
  job.reason = state["message"].text();
  for (const Value task : object["spec"]["tasks"].items())
    job.sets.push_back({read_template(task["template"]["spec"]), count_of(task["replicas"])});
  return job;
}

std::any read_pod_group(Value object) {
  VolcanoPodGroup gang{read_gang("PodGroup.scheduling.volcano.sh", object, object["status"]["phase"].text())};
  for (const Value condition : object["status"]["conditions"].items()) {
    if (condition["type"].text() == "Unschedulable" && condition["status"].is_true())
      gang.reason = condition["message"].text();
  }
  PodTemplate& all = gang.sets.emplace_back().pod;
  for (const auto& [name, text] : object["spec"]["minResources"].members()) {
    const Fraction amount = parse_quantity(text.scalar());
    all.demand.amounts[std::string(name)] = amount;
    // This is a total over all pods, so each pod's part of a card is unknown.
    if (const Resource resource = classify(name); resource.kind == Resource::Kind::gpu)
      all.claims.push_back({resource.unit, amount});
  }
  return gang;
}

void add_waiter(const Scene& scene, QueueTree& tree, Symbol space, const Gang& gang, const std::string& reason) {
  Holding* const waiter = scene.add_waiter(space, gang.self, gang.lineage, gang.sets);
  if (waiter == nullptr) return;
  waiter->since = gang.lineage.created;
  waiter->reason = reason.empty() ? "its queue has not admitted it" : reason;
  tree.enter(gang.queue, [&](const Quota& limit) { return demand_of(gang.sets, limit.metric.str()); }, *waiter);
}

void add_queues(Scene& scene) {
  QueueTree tree(scene.all<VolcanoQueue>());
  const auto groups = scene.all<VolcanoPodGroup>();
  const auto jobs = scene.all<VolcanoJob>();
  std::set<std::pair<Symbol, std::string>> with_pods;
  bool is_used = !groups.empty() || !jobs.empty();
  scene.each_pod([&](Holding& holding, const PodObject& pod) {
    const auto pods = groups.find({holding.project, pod.group});
    const std::string queue = pods != groups.end() ? pods->second->queue : pod.queue.in(volcano_api);
    with_pods.emplace(holding.project, pod.group);
    if (pod.life.lineage.controller) with_pods.emplace(holding.project, pod.life.lineage.controller->name);
    if (queue.empty()) return;
    is_used = true;
    const auto amount_in = [&](const Quota& limit) { return pod.asks.demand.of(limit.metric.str()); };
    tree.enter(queue, amount_in, holding);
  });
  std::map<std::pair<Symbol, std::string>, std::string> reasons;
  for (const auto& [name, pods] : groups) {
    tree.add_user(pods->queue, name.first);
    const Ref above = pods->lineage.controller.value_or(Ref());
    if (above.kind == job_kind && jobs.contains({name.first, above.name})) {
      reasons[{name.first, above.name}] = pods->reason;
    } else if (pods->is_pending && !with_pods.contains(name)) {
      add_waiter(scene, tree, name.first, *pods, pods->reason);
    }
  }
  for (const auto& [name, job] : jobs) {
    tree.add_user(job->queue, name.first);
    if (job->is_pending && !with_pods.contains(name))
      add_waiter(scene, tree, name.first, *job, reasons[name].empty() ? job->reason : reasons[name]);
  }
  if (is_used && !scene.lists(volcano_api, "Queue"))
    scene.lacks_queues("Volcano", "queues.scheduling.volcano.sh,podgroups.scheduling.volcano.sh");
  tree.add_limits(scene.cluster.snapshot.quotas);
}

}  // namespace

Layer volcano() {
  using enum Resource::Kind;
  const Unit share{
      .resource = Symbol(vgpus), .vendor = Symbol("10de"), .cut = {.sharing = Sharing::replica, .sharers = 0}};
  return {.resources = {{vgpus, {.kind = gpu, .unit = share, .is_chosen = true}},
                        {vgpu_memory, {memory_mib}},
                        {"volcano.sh/vgpu-memory-percentage", {memory_percent}},
                        {vgpu_cores, {cores_percent}}},
          .kinds = {{.topics = {Topic::quotas},
                     .name = "Queue",
                     .plural = "queues",
                     .group = std::string(volcano_api),
                     .versions = {"v1beta1"},
                     .namespaced = false,
                     .if_forbidden = IfForbidden::warn_of_queues,
                     .read = read_queue},
                    {.topics = {Topic::quotas, Topic::owners},
                     .name = "PodGroup",
                     .plural = "podgroups",
                     .group = std::string(volcano_api),
                     .versions = {"v1beta1"},
                     .read = read_pod_group},
                    {.topics = {Topic::owners},
                     .name = "Job",
                     .plural = "jobs",
                     .group = "batch.volcano.sh",
                     .versions = {"v1alpha1"},
                     .read = read_job}},
          .read_node = read_cards,
          .read_pod = read_gang_of_pod,
          .place_pod = share_by_cores,
          .finish = add_queues};
}

}  // namespace gpuacct::kubernetes
