#include "gpuacct/checks/checks.h"

#include <algorithm>
#include <map>
#include <set>

#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"
#include "gpuacct/inventory/holders.h"
#include "gpuacct/products/stock.h"
#include "gpuacct/quotas/blocks.h"
#include "waste.h"

namespace gpuacct {
namespace {

class Checker {
 public:
  Checker(const Cluster& each, const Terms& terms, Instant now, Filter& filter, std::vector<ClusterFinding>& findings)
      : cluster_(each), terms_(terms), now_(now), filter_(filter), findings_(findings) {}

  void run() {
    for (const Node& host : cluster_.snapshot.nodes) {
      if (filter_.keeps_nodes(host.name)) check_node(host);
    }
    for (const Finding& finding : cluster_.snapshot.findings) add(finding);
    for (const auto& [name, hosts] : unpriced_) {
      add({.check = Symbol("rate-missing"),
           .subject = name,
           .message =
               fmt::format("no rate prices it, so what is held on {} would not be billed", describe_hosts(hosts)),
           .fix = "add a rate for it to the rates table",
           .nodes = Symbol(compress_hostlist(hosts))});
    }
    for (const Quota& quota : cluster_.snapshot.quotas) check_quota(quota);
    for (const Workbench& bench : cluster_.snapshot.workbenches) check_workbench(bench);
  }

 private:
  void add(Finding finding) {
    if (!filter_.keeps_project(finding.project) || !filter_.keeps_nodes(finding.nodes)) return;
    // A finding has no product of its own, so --product keeps it if one of its nodes has that product.
    const auto is_kept = [&](const std::string& host) { return of_kept_product_.contains(Symbol(host)); };
    if (!filter_.values().products.empty() && std::ranges::none_of(expand_hostlist(finding.nodes.str()), is_kept))
      return;
    findings_.push_back({&cluster_, std::move(finding)});
  }

  void add(const Node& host, std::string_view check, Severity severity, std::string message, std::string fix) {
    add({.check = Symbol(check),
         .severity = severity,
         .subject = host.name.str(),
         .message = std::move(message),
         .fix = std::move(fix),
         .nodes = host.name});
  }

  void check_node(const Node& host) {
    const std::vector<Stock> stocks = take_stock(cluster_, host, terms_.hosts, now_);
    if (stocks.empty() && host.shows_gpus) {
      add(host, "gpus-not-offered", Severity::warning, "it shows signs of GPUs, but none is offered or counted",
          "add the ResourceSlices to the input if they go through DRA, or state 'gpus' in the hostname table");
    }
    std::optional<Fraction> cards = Fraction();
    for (const Stock& stock : stocks) {
      add_known(cards, stock.counts.gpus);
      if (!filter_.keeps_product(stock.product)) continue;
      of_kept_product_.insert(host.name);
      check_product(stock, stocks.size() == 1);
      check_presence(stock);
      check_rates(stock);
      check_room(stock);
    }
    if (!stocks.empty() && !host.available) {
      add(host, "node-unavailable", Severity::info,
          fmt::format("it is {}{}, so its {} take no new work", host.state.str(),
                      host.reason.empty() ? "" : " (" + host.reason + ")", describe_gpus({}, cards)),
          look_into(host));
    }
  }

  static std::string look_into(const Node& host) {
    return host.inspect.empty() ? "look at the node and its GPU driver" : host.inspect;
  }

  void check_product(const Stock& stock, bool alone) {
    const Node& host = *stock.node;
    if (!stock.product) {
      add(host, "product-unknown", Severity::warning,
          fmt::format("nothing names the product of its {}", describe_gpus({}, stock.counts.gpus)),
          "add the host to the hostname table; 'gpuacct hosts learn' writes one from the nodes that name theirs");
    }
    if (!stock.counts.gpus && !stock.counts.units) {
      add(host, "capacity-unknown", Severity::warning,
          "nothing says how many cards it has, so none is known to be free",
          "state gpus for the host in the hostname table");
    } else if (!stock.counts.gpus && !has_invalid_layout(stock)) {
      add(host, "size-unknown", Severity::warning, "its cards are divided into parts of unknown size",
          "state gpus, profile or replicas for the host in the hostname table");
    }
    const std::vector<HostEntry> table = terms_.hosts.lookup(cluster_.name, host.name, now_);
    if (std::ranges::any_of(stock.supplies, [](const Supply& supply) { return supply.gpu.table_overruled; })) {
      add(host, "table-disagrees", Severity::warning,
          "the hostname table divides its cards, and it has no more units than cards",
          fmt::format("correct {}, or end it with 'until' if the cards were made whole", table.front().origin));
    }
    if (stock.source != ProductSource::reported || table.empty()) return;
    const std::vector<HostEntry> fitting = entries_for({}, stock.product, table);
    // An entry may describe only one of a node's products.
    if (fitting.empty() && (alone || table.size() > 1 || !table.front().gpus)) {
      add(host, "table-disagrees", Severity::warning,
          fmt::format("the node reports {}, and the hostname table says {}", name_of(stock.product).str(),
                      table.front().product.name.str()),
          fmt::format("correct {}, or end it with 'until' if the cards were changed", table.front().origin));
    } else if (fitting.size() == 1 && fitting.front().gpus && stock.counts.gpus &&
               stock.counts.gpus != Fraction(*fitting.front().gpus)) {
      add(host, "table-disagrees", Severity::warning,
          fmt::format("the node reports {}, and the hostname table says {}",
                      describe_gpus(stock.product, stock.counts.gpus), *fitting.front().gpus),
          fmt::format("look for a failed card, or correct {}", fitting.front().origin));
    }
  }

  static bool has_invalid_layout(const Stock& stock) {
    return std::ranges::any_of(stock.supplies, [](const Supply& supply) {
      return supply.pool.unit.cut.mig_stated && supply.pool.unit.cut.mig == unsized_mig();
    });
  }

  void check_presence(const Stock& stock) {
    if (has_invalid_layout(stock) || stock.node->may_have_more) return;
    std::int64_t usable = 0;
    std::int64_t capacity = 0;
    bool whole = true;
    for (const Supply& supply : stock.supplies) {
      if (supply.gpu.overlay) continue;
      usable += supply.pool.usable;
      capacity += supply.pool.capacity.value_or(0);
      whole = whole && supply.gpu.cut.is_whole();
    }
    const Fraction cards = stock.counts.gpus.value_or(0);
    if (usable >= capacity && (usable >= cards || (usable > 0 && !whole))) return;
    add(*stock.node, "gpus-vanished", Severity::error,
        fmt::format("it should have {}, and {} allocatable", describe_gpus(stock.product, stock.counts.gpus),
                    usable == 0 ? "none is"
                    : whole     ? fmt::format("only {} {}", usable, usable == 1 ? "is" : "are")
                                : fmt::format("only {} of their {} parts are", usable, capacity)),
        look_into(*stock.node));
  }

  void check_room(const Stock& stock) {
    if (!stock.is_stranded()) return;
    const Room& room = stock.node->room;
    const bool lacks_memory = room.memory && room.cpus >= Fraction(1);
    add(*stock.node, "gpus-stranded", Severity::warning,
        fmt::format("no job can get its free {}, since it has no {} left",
                    describe_gpus(stock.product, stock.counts.free),
                    lacks_memory ? "memory"
                    : room.cpus  ? "CPUs"
                                 : "CPUs or memory"),
        "see which work takes them, and keep work without GPUs off the node: " + look_into(*stock.node));
  }

  /// A site without any rates does not bill, so none is missing.
  void check_rates(const Stock& stock) {
    if (terms_.rates.rates().empty() || !stock.product) return;
    const std::vector<Symbol>& partitions = stock.node->partitions;
    for (const Supply& supply : stock.supplies) {
      for (const Symbol partition : partitions.empty() ? std::vector<Symbol>(1) : partitions) {
        Goods goods = Goods::of(cluster_.name, cluster_.platform, partition, &supply.gpu);
        goods.product = stock.product;
        if (const Quote own = terms_.rates.quote(goods, now_); own.rate != nullptr || own.has_rate_for_jobs) continue;
        const std::string part = goods.size_known ? "" : " " + goods.profile.str();
        unpriced_[stock.product->name.str() + part].push_back(stock.node->name.str());
      }
    }
  }

  void check_quota(const Quota& quota) {
    if (!quota.unit || !quota.limit || !quota.used || quota.used <= quota.limit) return;
    const auto member = std::ranges::find_if(quota.members, [&](Symbol name) { return filter_.keeps_project(name); });
    const Symbol name = quota.project.empty() && member != quota.members.end() ? *member : quota.project;
    const bool names_project = !quota.project.empty() && before(quota.scope.str(), "/") != quota.project.str();
    add({.check = Symbol("quota-exceeded"),
         .subject = (names_project ? quota.project.str() + "/" : "") + quota.scope.str(),
         .message = fmt::format("{} of {} are used, and the limit is {}", quota.used->decimal(3), quota.metric.str(),
                                quota.limit->decimal(3)),
         .fix = "stop work or raise the limit; see gpuacct quota why " + shell_word(name.str()),
         .project = name});
  }

  void check_workbench(const Workbench& bench) {
    if (bench.state != Workbench::State::wanted || bench.claims.empty()) return;
    const std::vector<Block> blocks = limits_.blocks_of(bench.project, bench.needs);
    if (blocks.empty()) return;
    add({.check = Symbol("workbench-blocked"),
         .subject = bench.project.str() + "/" + bench.name,
         .message = "it is started, and is blocked by " + describe_blocks(blocks),
         .fix = "gpuacct quota why " + shell_word(bench.project.str()),
         .project = bench.project});
  }

  const Cluster& cluster_;
  const Terms& terms_;
  Instant now_;
  Filter& filter_;
  std::vector<ClusterFinding>& findings_;
  LimitIndex limits_{cluster_};
  std::set<Symbol> of_kept_product_;
  std::map<std::string, std::vector<std::string>> unpriced_;
};

void sort_findings(std::vector<ClusterFinding>& findings) {
  std::ranges::stable_sort(findings, [](const ClusterFinding& left, const ClusterFinding& right) {
    if (left.finding.severity != right.finding.severity) return left.finding.severity > right.finding.severity;
    if (left.cluster != right.cluster) return left.cluster->name < right.cluster->name;
    if (left.finding.check != right.finding.check) return left.finding.check < right.finding.check;
    return natural_less(left.finding.subject, right.finding.subject);
  });
}

}  // namespace

std::vector<ClusterFinding> run_checks(std::span<const Cluster> clusters, const Terms& terms,
                                       const CheckOptions& options, Filter& filter, Notes& notes) {
  std::vector<ClusterFinding> findings = find_leftovers(clusters, terms, options, filter, notes);
  for (ClusterFinding& idle : find_idlers(clusters, terms, options, filter, notes)) findings.push_back(std::move(idle));
  for (const Cluster& each : clusters) Checker(each, terms, options.now, filter, findings).run();
  sort_findings(findings);
  return findings;
}

void note_unchecked(const Cluster& each, Notes& notes) {
  for (const auto& [topic, noun] :
       {std::pair{Topic::nodes, "nodes"}, {Topic::holdings, "workloads"}, {Topic::quotas, "quotas"}}) {
    if (each.topics.has(topic) || each.topics.command(topic).empty()) continue;
    notes.note({missing_code(topic), each.name}, "{}: the {} were not checked; add '{}'", each.name.str(), noun,
               each.topics.command(topic));
  }
}

const std::vector<std::string>& check_names() {
  static const std::vector<std::string> names{"alias-unknown",
                                              "allocation-expired",
                                              "budget-exceeded",
                                              "budget-near",
                                              "capacity-unknown",
                                              "expiry-unreadable",
                                              "flavor-unknown",
                                              "gpus-not-offered",
                                              "gpus-stranded",
                                              "gpus-vanished",
                                              "idle",
                                              "labels-missing",
                                              "leftover",
                                              "mig-invalid",
                                              "node-unavailable",
                                              "product-unknown",
                                              "quota-exceeded",
                                              "quota-key-without-effect",
                                              "rate-missing",
                                              "reservation-idle",
                                              "resource-unrecognised",
                                              "size-unknown",
                                              "stuck-terminating",
                                              "table-disagrees",
                                              "vm-stopped",
                                              "workbench-blocked"};
  return names;
}

}  // namespace gpuacct
