#include <map>

#include "containers.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "layers.h"
#include "objects.h"
#include "pins.h"
#include "resources.h"

namespace gpuacct::kubernetes {
namespace {

using Amounts = std::map<Unit, Fraction>;

void add_amounts(Value amounts, Value overriding, Ask& ask) {
  for (const auto& [name, amount] : amounts.members()) {
    if (!contains(name, "/") || overriding[name].exists()) continue;
    const Resource resource = classify(name);
    if (resource.kind == Resource::Kind::other || resource.kind == Resource::Kind::unrecognised) continue;
    ask.add(resource, within(name, [&amount = amount] { return parse_count(amount.scalar()); }));
  }
}

/// Requests, and limits for the resources that have no request.
Ask ask_of(Value container) {
  const Value resources = container["resources"];
  Ask ask;
  add_amounts(resources["requests"], {}, ask);
  add_amounts(resources["limits"], resources["requests"], ask);
  return ask;
}

}  // namespace

std::vector<Claim> claims_of(Value spec) {
  std::vector<Claim> claims;
  Amounts most = effective_request(spec, [&](Value container, bool lasts) {
    const Ask ask = ask_of(container);
    const auto portion = ask.portion();
    if (!portion) return ask.units();
    for (const auto& [unit, amount] : lasts ? ask.units() : Amounts()) claims.push_back({unit, amount, portion});
    return Amounts();
  });
  Ask overhead;
  add_amounts(spec["overhead"], {}, overhead);
  for (const auto& [unit, amount] : overhead.units()) most[unit] += amount;
  for (const auto& [unit, amount] : most) claims.push_back({unit, amount});
  return claims;
}

std::vector<std::string> device_claims_of(Value spec, Value status) {
  std::vector<std::string> names;
  for (const Value claim : spec["resourceClaims"].items()) {
    // Before Kubernetes 1.31 the names stood under `source`.
    const Value source = claim["source"].exists() ? claim["source"] : claim;
    names.push_back(source["resourceClaimName"].exists() ? source["resourceClaimName"].scalar()
                                                         : "template/" + source["resourceClaimTemplateName"].scalar());
    for (const Value made : status["resourceClaimStatuses"].items()) {
      if (made["name"].text() == claim["name"].text()) names.back() = made["resourceClaimName"].scalar();
    }
  }
  const Value served = status["extendedResourceClaimStatus"];
  if (served.exists()) names.push_back(served["resourceClaimName"].scalar());
  return names;
}

PodTemplate read_template(Value spec) {
  PodTemplate pod{.claims = claims_of(spec)};
  pod.device_claims = device_claims_of(spec, {});
  pod.demand = demand_of(spec);
  pod.pin = pin_of(spec);
  return pod;
}

LabelSet labels_in(Value map) {
  LabelSet labels;
  for (const auto& [key, value] : map.members()) labels.add(key, value.scalar());
  return labels;
}

bool has_finished(Value pod) {
  const std::string_view phase = pod["status"]["phase"].text();
  return phase == "Succeeded" || phase == "Failed";
}

PodObject read_pod(Value object) {
  const Value spec = object["spec"];
  const Value status = object["status"];
  if (!spec["containers"].exists())
    fail("it has no containers, so the file is cut off; save 'oc get pods -A -o json' again");
  PodObject pod;
  // Where DRA serves an ordinary request, the claim that was made for it holds the cards.
  if (!status["extendedResourceClaimStatus"].exists()) pod.asks.claims = claims_of(spec);
  pod.asks.device_claims = device_claims_of(spec, status);
  const Value metadata = object["metadata"];
  const PodView view{metadata, metadata["labels"], metadata["annotations"], spec};
  for (const Layer& layer : layers()) {
    if (layer.read_pod != nullptr) layer.read_pod(view, pod);
  }
  if (!pod.wants_gpus()) return pod;
  pod.uid = metadata["uid"].scalar();
  pod.life = read_life(object);
  pod.node = Symbol(spec["nodeName"].scalar());
  pod.finished = has_finished(object);
  pod.asks.demand = demand_of(spec);
  if (pod.node.empty()) pod.asks.pin = pin_of(spec);
  return pod;
}

}  // namespace gpuacct::kubernetes
