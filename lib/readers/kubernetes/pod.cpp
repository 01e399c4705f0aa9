#include <map>

#include "containers.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "objects.h"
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

/// `GPU-uuid,NVIDIA,3000,30:GPU-uuid,NVIDIA,3000,30:;` with a `;` after each container.
std::vector<std::pair<std::string, Portion>> read_hami_grants(std::string_view annotation) {
  std::vector<std::pair<std::string, Portion>> grants;
  const std::string entries = replace_all(annotation, ";", ":");
  for (const std::string_view entry : split(entries, ':')) {
    const auto fields = split(entry, ',');
    if (fields.size() < 4 || fields[0].empty()) continue;
    grants.emplace_back(before(fields[0], "["), Portion{Fraction(parse_count(fields[3]), 100), parse_count(fields[2])});
  }
  return grants;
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

bool has_finished(Value pod) {
  const std::string_view phase = pod["status"]["phase"].text();
  return phase == "Succeeded" || phase == "Failed";
}

PodObject read_pod(Value object) {
  const Value spec = object["spec"];
  const Value status = object["status"];
  if (!spec["containers"].exists())
    fail("it has no containers, so the file is cut off; save 'oc get pods -A -o json' again");
  // Where DRA serves an ordinary request, the claim that was made for it holds the cards.
  const bool served_by_dra = status["extendedResourceClaimStatus"].exists();
  PodObject pod{.claims = served_by_dra ? std::vector<Claim>() : claims_of(spec),
                .uses_dra = served_by_dra || spec["resourceClaims"].exists()};
  if (!pod.wants_gpus()) return pod;
  pod.uid = object["metadata"]["uid"].scalar();
  pod.life = read_life(object);
  pod.node = Symbol(spec["nodeName"].scalar());
  pod.finished = has_finished(object);
  constexpr std::string_view hami = "hami.io/vgpu-devices-allocated";
  pod.hami_grants = within(hami, [&] { return read_hami_grants(object["metadata"]["annotations"][hami].text()); });
  return pod;
}

}  // namespace gpuacct::kubernetes
