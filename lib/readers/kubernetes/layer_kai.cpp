#include <algorithm>

#include "client.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/mig.h"
#include "layers.h"
#include "queue_tree.h"
#include "scene.h"

/// The KAI scheduler, and Run:ai, from which it comes. A pod asks for a part of a card in an annotation, and a
/// placeholder pod of the scheduler's holds each shared card against Kubernetes.
namespace gpuacct::kubernetes {
namespace {

constexpr std::string_view kai_api = "scheduling.run.ai";
constexpr std::string_view card_label = "runai-gpu-group";

struct KaiQueue : TreeQueue {};
struct KaiPodGroup {
  std::string queue;
};

bool is_named_as_placeholder(std::string_view pod) {
  return pod.starts_with("gpu-reservation-") || pod.starts_with("runai-reservation-");
}

/// True for KAI's own namespace. Its name is configurable, but it has to be checked: anyone can name a pod like a
/// placeholder, and a placeholder is billed to nobody.
bool is_schedulers(std::string_view space) { return contains(space, "reservation"); }

Witness doubtful_placeholder(Witness witness) {
  witness.kind = Witness::Kind::unread;
  witness.subject = witness.project;
  witness.source = Symbol("pods");
  witness.advice = Symbol(
      "has pods like KAI's placeholders, which are billed to nobody; if the namespace is KAI's own, list it in "
      "accepted_differences");
  return witness;
}

/// The cards that a pod shares, by the names of their GPU groups. A pod with several has a label for each.
std::vector<std::string> cards_of(Value labels) {
  std::vector<std::string> cards;
  for (auto [key, value] : labels.members()) {
    if (key == card_label) cards.push_back(value.scalar());
    if (strip_prefix(key, card_label) && strip_prefix(key, "/")) cards.emplace_back(key);
  }
  return cards;
}

/// Nothing for annotations that the scheduler would refuse.
std::optional<Claim> share_of(Value annotations) {
  const Fraction fraction = Fraction::parse(annotations["gpu-fraction"].scalar()).value_or(0);
  const std::int64_t memory = to_integer(annotations["gpu-memory"].scalar()).value_or(0);
  const std::string count = annotations["gpu-fraction-num-devices"].scalar();
  const std::int64_t devices = count.empty() ? 1 : to_integer(count).value_or(0);
  const bool has_fraction = fraction > 0 && fraction <= 1;
  if ((!has_fraction && (memory <= 0 || memory > INT32_MAX)) || devices < 1 || devices > INT16_MAX) return std::nullopt;
  return Claim{classify("nvidia.com/gpu").unit, devices,
               has_fraction ? Portion{.of_card = fraction} : Portion{.memory_mib = memory}};
}

void read_share(const PodView& view, PodObject& pod) {
  const bool asks = view.annotations["gpu-fraction"].exists() || view.annotations["gpu-memory"].exists();
  if (!asks && !pod.wants_gpus()) return;
  for (const std::string_view key : {"runai/queue", "kai.scheduler/queue"}) {
    if (view.labels[key].exists()) pod.queue = {kai_api, view.labels[key].scalar()};
  }
  if (const Value name = view.annotations["pod-group-name"]; name.exists()) pod.group = name.scalar();
  pod.shared_cards = cards_of(view.labels);
  const Witness about = view.witness(Witness::Kind::unread, "");
  if (!asks && is_named_as_placeholder(about.subject.str())) {
    pod.stands_in = is_schedulers(about.project.str()) || !pod.shared_cards.empty();
    if (pod.stands_in && !is_schedulers(about.project.str())) pod.witnesses.push_back(doubtful_placeholder(about));
    if (pod.stands_in && pod.shared_cards.empty()) pod.shared_cards = {about.subject.str()};
    return;
  }
  // For a pod that waits for a part of a card, KAI makes a pod that asks for a whole card, so that an autoscaler adds a
  // node.
  pod.stands_in = about.nodes.empty() && about.project.str().ends_with("-scale-adjust");
  // Another scheduler takes no notice of the annotation.
  const std::string_view scheduler = view.spec["schedulerName"].text();
  const bool is_ours = !pod.shared_cards.empty() || !pod.queue.name.empty() || contains(scheduler, "kai") ||
                       contains(scheduler, "runai");
  if (const auto share = asks && is_ours && !pod.wants_gpus() ? share_of(view.annotations) : std::nullopt) {
    pod.asks.claims = {*share};
    pod.is_unmeasured = true;
  }
}

std::optional<Witness> find_placeholder(const SampledPod& pod) {
  if (!is_named_as_placeholder(pod.name.str()) || !pod.labels.empty()) return std::nullopt;
  if (!is_schedulers(pod.space.str()) && !contains(pod.name.str(), pod.node.str())) return std::nullopt;
  Witness witness = pod.witness(Witness::Kind::unmeasured, "pod requests");
  witness.subject = Symbol("KAI's placeholders");
  witness.project = {};  // The pods that share its card may be in any project.
  return witness;
}

/// How many GPUs one unit of a resource counts as in a queue.
Fraction weight_of(std::string_view resource) {
  if (!vendor_of_driver(resource).empty() || resource == "gpu") return 1;
  const Resource known = classify(resource);
  return known.kind == Resource::Kind::gpu ? std::max(1, compute_slices(known.unit.cut.mig)) : 0;
}

/// CPUs are in thousandths and memory in megabytes. -1 is no limit, and a missing figure is 0.
std::any read_queue(Value object) {
  KaiQueue queue{{.parent = object["spec"]["parentQueue"].scalar()}};
  const std::string name = shell_word(object["metadata"]["name"].scalar());
  for (const auto& [key, scale] :
       {std::pair<std::string_view, Fraction>{"gpu", 1}, {"cpu", Fraction(1, 1000)}, {"memory", 1'000'000}}) {
    const auto figure = [&, key = key, scale = scale](std::string_view field) -> std::optional<Fraction> {
      const std::string text = object["spec"]["resources"][key][field].scalar();
      const auto number = Fraction::parse(text.empty() ? "0" : text);
      if (!number) fail("{}.{}: {} is not a number", key, field, quote(text));
      return *number < 0 ? std::nullopt : std::optional(*number * scale);
    };
    Quota quota = limit_on(key);
    quota.limit = figure("limit");
    quota.queue->guaranteed = figure("quota");
    quota.used = 0;
    for (const auto& [resource, amount] : object["status"]["allocated"].members()) {
      *quota.used += parse_quantity(amount.scalar()) * (key == "gpu" ? weight_of(resource) : resource == key ? 1 : 0);
    }
    if (key == "gpu") {
      quota.unit = Unit{.resource = Symbol("gpu")};
      quota.queue->weighs_slices = true;
      quota.raise = {fmt::format(R"({} patch queues.{} {} --type=merge -p '{{"spec":{{"resources":{{"gpu":{{"limit":)",
                                 client_name(), kai_api, name),
                     "}}}}'"};
    }
    if (key == "gpu" || quota.limit) queue.limits.push_back(std::move(quota));
  }
  return queue;
}

std::any read_pod_group(Value object) { return KaiPodGroup{object["spec"]["queue"].scalar()}; }

/// How many GPUs a pod counts as in a queue's limit. For a part that is given as memory, that depends on the pod's
/// card.
Fraction cards_drawn(const Holding& holding, const PodObject& pod, const Scene& scene) {
  Fraction cards;
  std::int64_t card_memory = 0;
  if (scene.nodes.contains(pod.node)) {
    for (const Pool& pool : scene.nodes.at(pod.node)->node.pools) card_memory = std::max(card_memory, pool.memory_mib);
  }
  for (const Placement& placement : holding.placements) {
    for (const auto& [unit, units, portion] : placement.claims) {
      const Fraction of_memory = portion && card_memory > 0 ? Fraction(portion->memory_mib, card_memory) : 0;
      cards += units * (portion ? std::max(portion->of_card, of_memory) : std::max(1, compute_slices(unit.cut.mig)));
    }
  }
  return cards;
}

void add_queues(Scene& scene) {
  QueueTree tree(scene.all<KaiQueue>());
  const auto groups = scene.all<KaiPodGroup>();
  for (const auto& [name, pods] : groups) tree.add_user(pods->queue, name.first);
  scene.each_pod([&](Holding& holding, const PodObject& pod) {
    const auto pods = groups.find({holding.project, pod.group});
    const std::string queue = pods != groups.end() ? pods->second->queue : pod.queue.in(kai_api);
    if (queue.empty()) return;
    if (!scene.lists(kai_api, "Queue"))
      scene.lacks_queues("KAI", "queues.scheduling.run.ai,podgroups.scheduling.run.ai");
    const auto amount_in = [&](const Quota& limit) {
      return limit.unit ? cards_drawn(holding, pod, scene) : pod.asks.demand.of(limit.metric.str());
    };
    tree.enter(queue, amount_in, holding);
  });
  tree.add_limits(scene.cluster.snapshot.quotas);
}

}  // namespace

Layer kai() {
  return {.kinds = {{.topics = {Topic::quotas},
                     .name = "Queue",
                     .plural = "queues",
                     .group = std::string(kai_api),
                     .versions = {"v2", "v2alpha2"},
                     .namespaced = false,
                     .if_forbidden = IfForbidden::warn_of_queues,
                     .read = read_queue},
                    {.topics = {Topic::quotas, Topic::owners},
                     .name = "PodGroup",
                     .plural = "podgroups",
                     .group = std::string(kai_api),
                     .versions = {"v2", "v2alpha2"},
                     .read = read_pod_group}},
          .read_pod = read_share,
          .read_sampled_pod = find_placeholder,
          .finish = add_queues};
}

}  // namespace gpuacct::kubernetes
