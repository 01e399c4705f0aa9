#include "doubts.h"

#include <algorithm>

#include "gpuacct/base/text.h"
#include "gpuacct/billing/coverage.h"
#include "gpuacct/products/fallbacks.h"

namespace gpuacct {
namespace {

/// Names the place where the operator should add an entry to the table.
template <typename Entry>
std::string place_of(std::string_view table, const std::vector<Entry>& entries) {
  if (entries.empty()) return fmt::format("'{}' in the configuration", table);
  const std::string& origin = entries.front().origin;
  return fmt::format("the {} in {}", table, origin.substr(0, origin.rfind(':')));
}

}  // namespace

Doubts::Doubts(const Cluster& cluster, const Terms& terms)
    : cluster_(cluster), terms_(terms), names_placement_(traits_of(cluster.platform).has_accounting) {
  lacks_labels_ = !names_placement_ && !traits_of(cluster.platform).bills_gpus_alone &&
                  std::ranges::all_of(cluster.history.usage, &Symbol::empty, &Usage::partition);
  const auto is_here = [&](Symbol stated) { return stated.empty() || stated == cluster.name; };
  for (const Outage& outage : terms.outages) {
    if (is_here(outage.cluster) && !outage.nodes.empty()) node_outages_.push_back(&outage);
  }
  for (const HostEntry& entry : terms.hosts.entries()) {
    const bool divides = !entry.cut.mig.empty() || (entry.cut.sharing == Sharing::replica && !entry.bare_replicas);
    if (is_here(entry.cluster) && divides) dividing_entries_.push_back(&entry);
  }
}

void Doubts::record(const Charge& charge, Symbol item) {
  if (!charge.relief.billable) return;
  if (charge.lacks != Lack::nothing) {
    const Symbol type = charge.usage->request->vm.type;
    std::set<std::string>& names = lacking_[charge.lacks];
    if (names.size() < 3) names.insert(type.empty() ? charge.usage->workload.str() : type.str());
  }
  if (charge.quote.of_qos != nullptr && needs_qos_.empty()) needs_qos_ = charge.quote.of_qos->origin;
  const bool is_explained = charge.lacks == Lack::billing || charge.quote.of_qos != nullptr;
  if (charge.quote.rate == nullptr && charge.share != nullptr && !is_explained) record_unpriced(charge, item);
  if (const Rate* const rate = charge.quote.of_partition; rate != nullptr && needs_partition_.empty()) {
    const bool is_meant_for_it = !rate->cluster.empty() || rate->platform;
    if (names_placement_ || (lacks_labels_ && is_meant_for_it)) needs_partition_ = rate->origin;
  }
  if (charge.is_only_a_doubt()) return;
  if (cluster_.history.may_hide_portions && charge.share != nullptr && charge.share->gpu.sharing_inferred) {
    maybe_portioned_.insert(charge.usage->nodes);
    maybe_portioned_time_.add(charge.when);
  }
  if (charge.quote.rate != nullptr && charge.quote.rival != nullptr && charge.share->gpu.product) {
    auto& [nodes, time] = maybe_other_price_[charge.share->gpu.product->name];
    nodes.insert(charge.usage->nodes);
    time.add(charge.when);
  }
  // `report_guesses` deals with a VM whose host was not seen.
  if (names_placement_ && charge.usage->nodes.empty() && needs_nodes_.empty()) record_without_nodes(charge);
}

void Doubts::record_unpriced(const Charge& charge, Symbol item) {
  const Gpu& gpu = charge.share->gpu;
  if (!gpu.worth) {
    unsized_[item].insert(charge.usage->nodes);
  } else if (!gpu.product) {
    unknown_.insert(charge.usage->nodes);
  } else if (charge.quote.rival != nullptr) {
    vague_[item].insert(charge.usage->nodes);
  } else {
    without_rate_.insert(item);
  }
}

void Doubts::record_without_nodes(const Charge& charge) {
  for (const Outage* outage : node_outages_) {
    if (needs_nodes_.empty() && outage->when.overlaps(charge.when)) needs_nodes_ = outage->origin;
  }
  if (charge.share == nullptr || !charge.share->gpu.cut.is_whole()) return;
  const std::optional<Product>& product = charge.share->gpu.product;
  for (const HostEntry* entry : dividing_entries_) {
    if (needs_nodes_.empty() && entry->when.overlaps(charge.when) && (!product || product->agrees(entry->product)))
      needs_nodes_ = entry->origin;
  }
}

void Doubts::report_lacks(Notes& notes) const {
  const std::string& cluster = cluster_.name.str();
  if (!needs_qos_.empty()) {
    notes.incomplete(
        {"usage-without-qos", cluster},
        "{}: the rate at {} is for a QOS, and some jobs have none in the input; give sacct output with the QOS column",
        cluster, needs_qos_);
  }
  for (const auto& [lack, names] : lacking_) {
    const std::string some = join(names, ", ");
    if (lack == Lack::billing) {
      notes.incomplete({"usage-without-billing", cluster},
                       "{}: a rate is per billing, and jobs such as {} have no billing= in their AllocTRES; give "
                       "history that has it, or a rate of 0 for work that Slurm gives no weight",
                       cluster, some);
    } else if (lack == Lack::outcome) {
      notes.incomplete(
          {"usage-without-state", cluster},
          "{}: 'waive' is set, and jobs such as {} do not say how they ended; give sacct output with the State column",
          cluster, some);
    } else {
      notes.incomplete({"unknown-machine-size", cluster},
                       "{}: the CPUs or the memory of machines such as {} are unknown, so they are not billed; add the "
                       "list of flavors, or give the rate for no GPUs another 'platform' or 'cluster'",
                       cluster, some);
    }
  }
}

void Doubts::report(Notes& notes) const {
  report_lacks(notes);
  const std::string& cluster = cluster_.name.str();
  const std::string rates = place_of("rates", terms_.rates.rates());
  const std::string hosts = place_of("hosts", terms_.hosts.entries());
  if (!without_rate_.empty()) {
    std::vector<std::string> items;
    items.reserve(without_rate_.size());
    for (const Symbol item : without_rate_) items.push_back(item.str());
    notes.incomplete({"no-rate", cluster}, "{}: no rate for {}; add {} to {}", cluster, join(items, ", "),
                     items.size() == 1 ? "it" : "them", rates);
  }
  if (!unknown_.empty()) {
    notes.incomplete({"unknown-product", cluster}, "{}: no price on {}, where the product is unknown; add it to {}",
                     cluster, describe_nodes(unknown_), hosts);
  }
  for (const auto& [item, nodes] : vague_) {
    notes.incomplete(
        {"unknown-variant", cluster},
        "{0}: no price on {1}, where the product is known only as {2}; add the variant to {3}, or {2} to {4}", cluster,
        describe_nodes(nodes), item.str(), hosts, rates);
  }
  for (const auto& [product, where] : maybe_other_price_) {
    report_doubt(
        cluster_.name,
        {"unknown-variant", where.second,
         fmt::format("{}: the product on {} is known only as {}, and a variant of it has another price; add the "
                     "variant to {}, or list the time in accepted_gaps",
                     cluster, describe_nodes(where.first), product.str(), hosts)},
        terms_, notes);
  }
  for (const auto& [item, nodes] : unsized_) {
    notes.incomplete({"unknown-unit-size", cluster},
                     "{}: no price for {} on {}, since its share of a card is unknown; add the node's 'gpus' and "
                     "'replicas' or 'profile' to {}, or a rate for its profile to {}",
                     cluster, item.str(), describe_nodes(nodes), hosts, rates);
  }
  if (!maybe_portioned_.empty()) {
    report_doubt(cluster_.name,
                 {"unknown-sharing", maybe_portioned_time_,
                  fmt::format("{}: the cards of {} are shared, and the metrics are too short to show whether a pod "
                              "that asks for one GPU gets a replica or, as under HAMi, a whole card; give at least a "
                              "week of metrics, or add 'replicas' to {}",
                              cluster, describe_nodes(maybe_portioned_), hosts)},
                 terms_, notes);
  }
  if (!needs_partition_.empty()) {
    notes.incomplete({"usage-without-partition", cluster}, "{}: the rate at {} is for a partition, and {}", cluster,
                     needs_partition_,
                     names_placement_ ? "some jobs have none in the input; give sacct output with the Partition column"
                                      : "no label says how a node is bought; give the nodes' labels with the requests");
  }
  if (!needs_nodes_.empty()) {
    notes.incomplete({"usage-without-nodes", cluster},
                     "{}: the entry at {} is for some nodes, and some workloads have none in the input; give history "
                     "that names their nodes, or set the entry's 'cluster' if it is for another cluster",
                     cluster, needs_nodes_);
  }
}

}  // namespace gpuacct
