#include "gates.h"

#include <algorithm>
#include <set>

#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"

namespace gpuacct {
namespace {

/// `NVIDIA_A100_80GB` and `nvidia-tesla-a100-80gb` are both `a100-80gb`.
std::string plain_name(std::string_view name) {
  const std::string text = lower(replace_all(name, "_", "-"));
  std::string_view rest = text;
  strip_prefix(rest, "nvidia-");
  strip_prefix(rest, "tesla-");
  strip_suffix(rest, "-vws");
  return std::string(rest);
}

/// The words of a name that its product does not account for. An H100 Mega is an H100 with a quota of its own.
std::set<std::string> extra_words(const std::string& name, const Product& product) {
  std::set<std::string> extra;
  for (const std::string_view word : split(name, '-')) {
    if (!contains(lower(product.name.str()), word)) extra.emplace(word);
  }
  return extra;
}

bool are_one_card(const std::string& wanted, const std::string& limited) {
  const auto left = catalogue::read_name(wanted).product;
  const auto right = catalogue::read_name(limited).product;
  return left && right && left->agrees(*right) && extra_words(wanted, *left) == extra_words(limited, *right);
}

}  // namespace

QuotaClass class_of(const Need& need, bool spot) {
  if (lower(need.type).ends_with("vws")) return spot ? QuotaClass::preemptible_workstation : QuotaClass::workstation;
  return spot ? QuotaClass::preemptible : QuotaClass::on_demand;
}

std::vector<const Quota*> regional_gates(const std::vector<const Quota*>& limits, Symbol region, const Need& need,
                                         QuotaClass quota_class) {
  const std::string wanted = plain_name(need.type);
  std::vector<const Quota*> named;
  std::vector<const Quota*> alike;
  for (const Quota* quota : limits) {
    if (!quota->unit || quota->region != region || quota->quota_class != quota_class || wanted.empty()) continue;
    const std::string limited = plain_name(quota->unit->product.str());
    if (limited == wanted) named.push_back(quota);
    if (are_one_card(wanted, limited)) alike.push_back(quota);
  }
  return named.empty() ? alike : named;
}

bool is_on(const Quota& quota, const Need& need) {
  if (!quota.unit) return false;
  const Unit& unit = *quota.unit;
  if (names_resource(need)) return unit.resource.str() == need.type && unit.type.empty();
  if (unit.overlay || unit.cut.sharing != Sharing::none) return false;
  if (!unit.type.empty() && unit.type.str() == lower(need.type)) return true;
  const catalogue::Name wanted = catalogue::read_name(need.type);
  if (!unit.product.empty() || !unit.type.empty()) {
    const auto limited = catalogue::read_name(unit.product.str()).product;
    return unit.cut.mig == wanted.mig &&
           (limited ? wanted.product && limited->agrees(*wanted.product) : !wanted.mig.empty());
  }
  if (unit.vendor.empty()) return true;
  // A vendor's resource is for its own cards, and a slice has a resource to itself.
  const Symbol vendor = wanted.product ? catalogue::vendor_of(*wanted.product) : Symbol();
  return unit.vendor == (vendor.empty() ? Symbol("10de") : vendor) && unit.cut.mig == wanted.mig;
}

std::vector<const Quota*> plain_gates(const std::vector<const Quota*>& limits, const Need& need) {
  std::vector<const Quota*> gates;
  for (const Quota* quota : limits) {
    const bool asked_for =
        quota->queue.empty() ? names_resource(need) && quota->applies_to.empty() : quota->queue == need.queue;
    const bool by_default = !quota->avoidable && (quota->queue.empty() || need.queue.empty());
    if (is_on(*quota, need) && (asked_for || by_default) && (quota->user.empty() || quota->user == need.user))
      gates.push_back(quota);
  }
  // A queue's limit takes the place of the project's on the same thing, and a user's size of job that of the project.
  const std::vector<const Quota*> all = gates;
  std::erase_if(gates, [&](const Quota* gate) {
    return std::ranges::any_of(all, [&](const Quota* other) {
      if (other->metric != gate->metric || gate->project.empty()) return false;
      return (other->project.empty() && !other->queue.empty()) ||
             (gate->per_job && gate->user.empty() && !other->user.empty());
    });
  });
  return gates;
}

}  // namespace gpuacct
