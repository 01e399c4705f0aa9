#include "gpuacct/products/host_table.h"

#include <algorithm>
#include <set>

#include "gpuacct/base/error.h"
#include "gpuacct/catalogue/catalogue.h"

namespace gpuacct {
namespace {

/// A host may have two products, if each entry counts its own.
bool are_two_products(const HostEntry& left, const HostEntry& right) {
  return left.product != right.product && left.gpus && right.gpus &&
         !(left.product.agrees(right.product) && left.gpus == right.gpus);
}

void check_pair(std::string_view host, const HostEntry& first, const HostEntry& second) {
  const bool same_cluster = first.cluster.empty() || second.cluster.empty() || first.cluster == second.cluster;
  if (!same_cluster || !first.when.overlaps(second.when) || are_two_products(first, second)) return;
  if (!first.product.agrees(second.product)) {
    fail(
        "{}: {} is {} here and {} at {}; narrow a pattern, give the entries dates, or state 'gpus' in both if the "
        "host has both",
        second.origin, host, second.product.name.str(), first.product.name.str(), first.origin);
  }
  const bool counts_differ = first.gpus && second.gpus && first.gpus != second.gpus;
  if (counts_differ || (first.cut != Cut() && second.cut != Cut() && first.cut != second.cut)) {
    fail("{}: this entry and the one at {} differ on the {} of {}; narrow a pattern or give the entries dates",
         second.origin, first.origin, counts_differ ? "gpus" : "profile or replicas", host);
  }
}

void check_entries(std::string_view host, const std::vector<const HostEntry*>& entries) {
  for (std::size_t second = 1; second < entries.size(); ++second) {
    for (std::size_t first = 0; first < second; ++first) check_pair(host, *entries[first], *entries[second]);
  }
}

}  // namespace

HostTable::HostTable(std::vector<HostEntry> entries) : entries_(std::move(entries)) {
  for (std::size_t id = 0; id < entries_.size(); ++id) {
    within(entries_[id].origin, [&] { index_.add(entries_[id].match, id); });
  }
  std::set<std::vector<std::size_t>> checked;
  for (const std::string& host : index_.names()) {
    const auto [ids, is_new] = checked.insert(index_.find(host));
    if (!is_new) continue;
    std::vector<const HostEntry*> found;
    for (const std::size_t id : *ids) found.push_back(&entries_[id]);
    check_entries(host, found);
  }
}

std::vector<const HostEntry*> HostTable::matches(Symbol cluster, Symbol host) const {
  std::vector<const HostEntry*> found;
  if (host.empty() || entries_.empty()) return found;
  for (const std::size_t id : index_.find(host.str())) {
    if (entries_[id].cluster.empty() || entries_[id].cluster == cluster) found.push_back(&entries_[id]);
  }
  return found;
}

std::vector<HostEntry> HostTable::lookup(Symbol cluster, Symbol host, Instant at) const {
  std::vector<const HostEntry*> current = matches(cluster, host);
  std::erase_if(current, [&](const HostEntry* entry) { return !entry->when.contains(at); });
  check_entries(host.str(), current);  // Two globs can only be compared on a real host.

  std::vector<HostEntry> merged;
  for (const HostEntry* entry : current) {
    const auto same =
        std::ranges::find_if(merged, [&](const HostEntry& other) { return !are_two_products(other, *entry); });
    if (same == merged.end()) {
      merged.push_back(*entry);
      continue;
    }
    same->product = catalogue::narrow(same->product, entry->product);
    if (!same->gpus) same->gpus = entry->gpus;
    if (same->machine.empty()) same->machine = entry->machine;
    if (same->cut == Cut() || (same->bare_replicas && entry->cut != Cut())) {
      same->cut = entry->cut;
      same->bare_replicas = entry->bare_replicas;
    }
  }
  return merged;
}

}  // namespace gpuacct
