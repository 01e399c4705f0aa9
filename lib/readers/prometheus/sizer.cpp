#include "sizer.h"

#include <algorithm>
#include <ranges>

#include "unread.h"

namespace gpuacct::prometheus {
namespace {

using Kind = kubernetes::Resource::Kind;

/// With the product that the series carries. How its cards are shared is left to the node's fuller labels.
Unit labelled(Unit unit, Symbol product) {
  if (product.empty() || !unit.product.empty()) return unit;
  kubernetes::Labels labels;
  labels.set("nvidia_com_gpu_product", product.str());
  std::vector<Pool> pools{{.unit = unit}};
  kubernetes::apply_labels(labels, pools);
  unit = pools.front().unit;
  unit.cut.sharing_stated = false;
  return unit;
}

/// What the containers of a pod ask of one resource.
struct Tally {
  Fraction main;
  Fraction sidecars;
  Fraction largest_init;

  void add(Role role, const Fraction& amount) {
    if (role == Role::main) {
      main += amount;
    } else if (role == Role::sidecar) {
      sidecars += amount;
    } else {
      largest_init = std::max(largest_init, amount);
    }
  }
  /// An init container runs beside the sidecars that are listed before it.
  [[nodiscard]] Fraction total(bool sidecars_start_first) const {
    return std::max(main + sidecars, sidecars_start_first ? largest_init + sidecars : largest_init);
  }
};

}  // namespace

Sizer::Sizer(const RequestsByInput& requests) {
  for (const RequestSpan& span : std::views::join(requests)) {
    const auto [entry, is_new] = resources_.try_emplace(span.resource);
    if (is_new) {
      entry->second = kubernetes::classify(span.resource.str());
      if (auto witness = kubernetes::witness_of_resource(span.resource.str())) {
        witness->source = Symbol("pod requests");
        left_out_.emplace(span.resource, *witness);
      }
    }
    const Kind kind = entry->second.kind;
    if (kind == Kind::other || span.node.empty()) continue;
    if (kind == Kind::gpu) requested[span.node].insert(entry->second.unit);
    if (kind > Kind::gpu && kind < Kind::unrecognised) portioned[span.node].add(span.when);
  }
}

const Size& Sizer::size(const Spans& spans) {
  key_.clear();
  for (const RequestSpan* span : spans) {
    key_.insert(key_.end(), {span->container.id(), span->resource.id(), span->amount.id(), span->product.id(),
                             static_cast<std::uint32_t>(span->role)});
  }
  const auto [entry, is_new] = known_.try_emplace(key_);
  if (is_new) entry->second = work_out(spans);
  return entry->second;
}

/// Two series for one container and resource are one fact, never two. Amounts were printed from floats.
Size Sizer::work_out(const Spans& spans) const {
  Size size;
  Containers containers;
  Symbol product;
  for (const RequestSpan* span : spans) {
    Fraction& amount = containers[{span->role, span->container}][span->resource];
    amount = std::max(amount, Fraction::parse(span->amount.str()).value_or(0).rounded(6));
    product = std::max(product, span->product);
    if (amount > 0 && left_out_.contains(span->resource)) size.left_out.push_back(left_out_.at(span->resource));
  }
  size.request = intern(add_up(containers, product, Assume::nothing));
  if (std::ranges::all_of(spans, [](const RequestSpan* span) { return span->role == Role::main; })) return size;
  if (add_up(containers, product, Assume::all_are_sidecars) != *size.request) {
    size.at_least = unread("init containers", "pod requests",
                           "may be sidecars, whose requests add to their pods', and are not counted as such; add the "
                           "reply for kube_pod_init_container_info");
  } else if (add_up(containers, product, Assume::sidecars_start_first).claims != size.request->claims) {
    size.at_least = unread("sidecars", "pod requests",
                           "hold GPUs beside a large init container, and the pod has more than is counted if they "
                           "start before it; give the scheduler's kube_pod_resource_request");
  }
  return size;
}

Request Sizer::add_up(const Containers& containers, Symbol product, Assume assume) const {
  Tally cpus;
  Tally memory;
  std::map<std::pair<Unit, std::optional<Portion>>, Tally> units;
  for (const auto& [container, amounts] : containers) {
    const bool is_assumed = container.first == Role::init_or_sidecar && assume == Assume::all_are_sidecars;
    const Role role = is_assumed ? Role::sidecar : container.first;
    kubernetes::Ask ask;
    for (const auto& [resource, amount] : amounts) {
      if (resource.str() == "cpu") cpus.add(role, amount);
      if (resource.str() == "memory") memory.add(role, amount.ceil());
      ask.add(resources_.at(resource), amount);
    }
    const auto portion = ask.portion();
    for (const auto& [unit, amount] : ask.units()) units[{unit, portion}].add(role, amount);
  }
  const bool first = assume == Assume::sidecars_start_first;
  Request request{.cpus = cpus.total(first), .memory = memory.total(first)};
  for (const auto& [kind, tally] : units)
    request.claims.push_back({labelled(kind.first, product), tally.total(first), kind.second});
  return request;
}

}  // namespace gpuacct::prometheus
