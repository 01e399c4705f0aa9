#include <algorithm>

#include "gpuacct/base/hostlist.h"
#include "lending.h"
#include "links.h"

namespace gpuacct::audit {
namespace {

/// A host node that the batch cluster uses: its name there, and what its carrier holds.
struct Loan {
  Symbol name;
  std::vector<Claim> claims;
};

/// Gives the batch node its host's product, which labels name more exactly, and makes it unavailable if its host is.
void copy_description(const Node& from, Node& node) {
  if (from.pools.size() == 1 && node.pools.size() == 1 && node.pools.front().unit.product.empty())
    node.pools.front().unit.product = from.pools.front().unit.product;
  if (from.available || !node.available) return;
  node.available = false;
  node.state = from.state;
  node.reason = fmt::format("it runs on {}, which is {}", from.name.str(), from.state.str());
}

void lend_nodes(const std::map<Symbol, Loan>& loans, Cluster& host, Cluster& batch) {
  std::map<Symbol, Node*> theirs;
  for (Node& node : batch.snapshot.nodes) theirs[node.name] = &node;
  for (Node& node : host.snapshot.nodes) {
    const auto loan = loans.find(node.name);
    if (loan == loans.end() || node.pools.empty() || !theirs.contains(loan->second.name)) continue;
    const auto& [name, claims] = loan->second;
    copy_description(node, *theirs.at(name));
    node.is_lent = !take_part(claims, node.pools);
    node.shows_gpus = node.shows_gpus && !node.is_lent;
    for (const Claim& claim : node.held ? claims : std::vector<Claim>()) {
      if (const auto own = std::ranges::find(*node.held, claim); own != node.held->end()) node.held->erase(own);
    }
    host.snapshot.witnesses.push_back(counted_in(batch, node.name));
  }
}

/// Takes the GPUs of the host's workloads out of their proxy jobs, as in `lending_history.cpp`.
void set_proxies_aside(const std::map<std::string, Proxy>& proxies, Snapshot& batch) {
  std::erase_if(batch.holdings, [&](Holding& job) {
    if (!proxies.contains(job.id)) return false;
    Holding aside = job;
    for (std::size_t index = 0; index < job.placements.size(); ++index) {
      auto& [nodes, claims] = job.placements[index];
      aside.placements[index].claims = proxies.at(job.id).take_from(nodes, claims);
    }
    std::erase_if(job.placements, [](const Placement& placement) { return placement.claims.empty(); });
    if (!job.placements.empty()) aside.draws.clear();
    batch.stand_ins.push_back(std::move(aside));
    return job.placements.empty();
  });
}

}  // namespace

void join_present(Cluster& host, Cluster& batch) {
  Snapshot& snapshot = host.snapshot;
  std::vector<Witness> witnesses = snapshot.witnesses;
  std::ranges::copy(batch.snapshot.witnesses, std::back_inserter(witnesses));
  if (std::ranges::none_of(witnesses, [](const Witness& each) { return each.kind >= Witness::Kind::runs_node; }))
    return;
  std::unordered_set<Symbol> batch_nodes;
  for (const Node& node : batch.snapshot.nodes) batch_nodes.insert(node.name);
  for (const Holding& job : batch.snapshot.holdings) {
    for (const Placement& placement : job.placements) {
      for (const std::string& name : expand_hostlist(placement.nodes.str())) batch_nodes.emplace(name);
    }
  }
  const Links links(witnesses, batch_nodes);
  std::map<Symbol, Loan> loans;
  for (const auto* const nodes : {&links.managed, &links.carried}) {
    for (const auto& [node, name] : *nodes) loans[node].name = name;
  }
  std::erase_if(snapshot.holdings, [&](const Holding& holding) {
    const auto carrier = links.carriers.find({holding.project, holding.id});
    if (carrier == links.carriers.end()) return false;
    for (const auto& [node, claims] : holding.placements) {
      loans[node].name = carrier->second;
      std::ranges::copy(claims, std::back_inserter(loans[node].claims));
    }
    snapshot.stand_ins.push_back(holding);
    return true;
  });
  lend_nodes(loans, host, batch);

  std::map<std::string, Proxy> proxies;
  for (const Holding& holding : snapshot.holdings) {
    for (const std::string& id : links.jobs_of(holding.project, holding.id)) {
      for (const auto& [node, claims] : holding.placements) {
        proxies[id].units[loans.contains(node) ? loans.at(node).name : node] += units_of(claims);
        if (id.empty() && loans.contains(node))
          snapshot.witnesses.push_back(unnamed_job(holding.project, node, {}, batch));
      }
    }
  }
  set_proxies_aside(proxies, batch.snapshot);
  std::set<std::string> queued;
  for (const Holding& waiter : snapshot.waiting) queued.merge(links.jobs_of(waiter.project, waiter.id));
  std::erase_if(batch.snapshot.waiting, [&](const Holding& job) { return queued.contains(job.id); });
  std::ranges::copy(links.doubts, std::back_inserter(snapshot.witnesses));
}

}  // namespace gpuacct::audit
