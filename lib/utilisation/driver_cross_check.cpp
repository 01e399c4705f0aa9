#include "driver_cross_check.h"

#include <algorithm>
#include <map>

#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"

namespace gpuacct {
namespace {

/// What the driver called the devices that were read in some time.
struct DriverReport {
  std::vector<Product> products;
  std::set<Symbol> profiles;  ///< The empty one is a whole card.
  std::set<std::pair<Symbol, Symbol>> devices;
};

DriverReport driver_report_of(const Readings& readings, Interval when) {
  std::map<std::pair<Symbol, Symbol>, IntervalSet> kinds;
  DriverReport said;
  for (const Reading* reading : readings) {
    // A series without the driver's name for the card may have lost the label for its slice too.
    if (reading->gauge == Gauge::cpu || (reading->product.empty() && reading->mig.empty())) continue;
    if (!when.overlaps({reading->start, reading->start + hour})) continue;
    each_slot(*reading, [&](Interval slot, std::int64_t) {
      if (!slot.overlaps(when)) return;
      kinds[{reading->product, reading->mig}].add(slot.clip(when));
      said.devices.emplace(reading->node, reading->device);
    });
  }
  // The series of an earlier workload of the same name lingers for a few minutes.
  const auto lingers = [](const auto& kind) { return kind.second.overlap({}) <= 2 * Slot::length; };
  if (!std::ranges::all_of(kinds, lingers)) std::erase_if(kinds, lingers);
  for (const auto& [kind, time] : kinds) {
    const catalogue::Name name = kind.first.empty() ? catalogue::Name() : catalogue::read_name(kind.first.str());
    if (name.product) said.products.push_back(*name.product);
    said.profiles.insert(kind.second.empty() ? name.mig : kind.second);
  }
  return said;
}

/// The product, as exactly as both tell it together; nothing if the devices have none in common.
std::optional<Product> product_of(const std::optional<Product>& held, const std::vector<Product>& read) {
  if (read.empty()) return held;
  std::optional<Product> common = read.front();
  for (const Product& product : read) common = catalogue::common(common, std::optional(product));
  if (!held || !common) return held ? held : common;
  return catalogue::narrow(*held, *common);
}

bool contradicts(const DriverReport& said, const Gpu& gpu) {
  const auto is_other_card = [&](const Product& product) {
    return gpu.product && catalogue::is_listed(*gpu.product) && catalogue::is_listed(product) &&
           !gpu.product->agrees(product);
  };
  const auto is_other_size = [&](Symbol profile) {
    if (gpu.cut.mig == unsized_mig() || profile == gpu.cut.mig) return false;
    return profile != unsized_mig() || gpu.cut.mig.empty();
  };
  return std::ranges::any_of(said.products, is_other_card) || std::ranges::any_of(said.profiles, is_other_size);
}

}  // namespace

DriverCrossCheck::DriverCrossCheck(const Cluster& cluster, const ReadingIndex& index, const HostTable& hosts)
    : cluster_(cluster.name), index_(index), resolver_(cluster, hosts) {}

std::optional<Request> DriverCrossCheck::amend(const Usage& usage, Interval when, const Share& share,
                                               const Readings& readings) {
  const DriverReport said = driver_report_of(readings, when);
  if (said.profiles.empty()) return std::nullopt;
  Gpu gpu = share.gpu;
  // If only some devices were read, those on the job's other nodes may differ.
  if (share.units <= std::ssize(said.devices) || count_hostlist(usage.nodes.str()) == 1) {
    gpu.product = product_of(gpu.product, said.products);
    const Symbol profile = *said.profiles.begin();
    const bool is_open = gpu.cut.mig == unsized_mig() || (gpu.cut.mig.empty() && !gpu.cut.mig_stated);
    if (is_open && said.profiles.size() == 1 && !profile.empty()) gpu.cut.mig = profile;
  }
  const bool is_sliced = gpu.cut.mig != share.gpu.cut.mig;
  if (contradicts(said, gpu)) {
    disputed_.insert(usage.workload.str());
    return std::nullopt;
  }
  if (!is_sliced && gpu.product == share.gpu.product) return std::nullopt;
  (is_sliced ? sliced_ : named_).insert(usage.workload.str());
  gpu.cut.mig_stated = gpu.cut.mig_stated || is_sliced;
  Request request = *usage.request;
  for (Claim& claim : request.claims) {
    if (gpu.product) claim.unit.product = gpu.product->name;
    if (!gpu.cut.is_whole()) claim.unit.cut = gpu.cut;
  }
  return request;
}

std::vector<Usage> DriverCrossCheck::amend(const Usage& usage, Interval period) {
  const Readings readings = index_.readings(usage.project, usage.workload.view());
  if (readings.empty()) return {};
  std::vector<Usage> parts;
  bool any = false;
  resolver_.each_stretch(usage, period, [&](Interval when, std::span<const Share> shares) {
    parts.emplace_back(usage).when = when;
    // With several kinds of device, the readings cannot be matched to them.
    auto request = shares.size() == 1 ? amend(usage, when, shares.front(), readings) : std::nullopt;
    if (!request) return;
    parts.back().request = intern(std::move(*request));
    any = true;
  });
  if (!any) parts.clear();
  return parts;
}

void DriverCrossCheck::report(Notes& notes) const {
  const auto list = [](const std::set<std::string>& names) {
    return abridged(std::vector<std::string>(names.begin(), names.end()));
  };
  if (!named_.empty()) {
    notes.note(
        {"product-from-readings", cluster_},
        "{}: the product of {} is taken from the readings, which an invoice does not use; the hostname table can "
        "name it",
        cluster_.str(), list(named_));
  }
  if (!sliced_.empty()) {
    notes.warn({"slices-from-readings", cluster_},
               "{}: only the readings show the MIG slices of {}, so an invoice does not charge for them as such; add "
               "the nodes' labels, or a 'profile' in the hostname table",
               cluster_.str(), list(sliced_));
  }
  if (!disputed_.empty()) {
    notes.incomplete({"readings-contradict-history", cluster_},
                     "{}: the readings of {} are of another product or MIG profile than the history has, so the hours "
                     "and costs are in doubt, here and on an invoice; check the nodes' labels and the hostname table",
                     cluster_.str(), list(disputed_));
  }
}

}  // namespace gpuacct
