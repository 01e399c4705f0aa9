#include "gpuacct/reports/init.h"

#include <algorithm>
#include <set>

#include "gpuacct/output/render.h"
#include "gpuacct/products/stock.h"
#include "gpuacct/reports/hosts.h"

namespace gpuacct {
namespace {

constexpr std::string_view settings = R"(# The configuration of gpuacct. The manual's configuration.md has every key.

currency: USD
# Where days and months begin.
timezone: UTC
# none keeps four decimals; up rounds each line of an invoice; up-per-workload rounds each job or pod.
round_hours: none
)";

constexpr std::string_view about_rates = R"(
# The price of one GPU for one hour. For each product, replace PRICE with a number and remove the '#'.
# A product without a rate has no cost, and makes its invoice incomplete; it is never taken to be free.
rates:
)";

constexpr std::string_view about_hosts = R"(
# The GPUs of each host, which are used if a node loses its labels. 'gpuacct hosts learn' prints this table afresh.
)";

constexpr std::string_view about_sources = R"(
# The clusters to ask when a command is given no input, and by 'gpuacct collect'.
)";

constexpr std::string_view some_sources = R"(#sources:
#  - name: prod
#    platform: kubernetes
#    prometheus: {url: "https://thanos.example.edu", token_file: token}
#  - name: hpc
#    platform: slurm
)";

constexpr std::string_view other_tables = R"(
# Who pays for each project: a Kubernetes namespace, a Slurm account or a cloud project. Statements go to these payers.
# A project with several payers has an entry for each, with shares that total 100%.
#projects:
#  - {project: chem, pi: head@example.edu, cost_code: DEPT-4}
#  - {project: bio, pi: lead@example.edu, cost_code: NSF-1, share: 70%}
#  - {project: bio, pi: lead@example.edu, cost_code: NIH-2, share: 30%}

# Money that pays a project's or a PI's charges: here a prepayment, and 100 a month for every PI. See money.md.
#credits:
#  - {name: prepaid, project: chem, amount: 1000, from: 2025-10-01}
#  - {name: allowance, pi: "*", amount: 100, every: month}

# The sender that statements name.
#issuer: Example University Research Computing

# Time that is not billed.
#outages:
#  - {from: 2025-10-14T12:00:00Z, until: 2025-10-14T21:00:00Z, reason: Power work}
)";

std::set<std::string> products_in(std::span<const Cluster> clusters, Instant now) {
  std::set<std::string> names;
  const HostTable none;
  for (const Cluster& cluster : clusters) {
    for (const Node& node : cluster.snapshot.nodes) {
      for (const Stock& stock : take_stock(cluster, node, none, now)) {
        if (stock.product) names.insert(stock.product->name.str());
      }
    }
  }
  return names;
}

std::string sources_of(std::span<const Cluster> clusters, const AskedPlatforms& asked) {
  std::string entries;
  for (const Cluster& cluster : clusters) {
    if (!asked.contains(cluster.platform) || std::ranges::count(clusters, cluster.platform, &Cluster::platform) > 1)
      continue;
    entries +=
        fmt::format("  - name: {}\n    platform: {}\n", json_string(cluster.name.str()), to_string(cluster.platform));
    for (const auto& [key, value] : asked.at(cluster.platform))
      entries += fmt::format("    {}: {}\n", key, json_string(value));
  }
  return entries.empty()
             ? std::string(some_sources)
             : "# sources.md has their other keys, such as the server that keeps a cluster's history.\nsources:\n" +
                   entries;
}

}  // namespace

std::string starter_config(std::span<const Cluster> clusters, const AskedPlatforms& asked, Instant now, Filter& filter,
                           Notes& notes) {
  std::set<std::string> products = products_in(clusters, now);
  if (products.empty()) {
    notes.warn({"no-products-found"}, "no GPU product was found, so the only rate to fill in is one for any GPU");
    products.insert("*");
  }
  std::string rates;
  for (const std::string& name : products)
    rates += fmt::format("#  - {{product: {}, rate: PRICE}}\n", json_string(name));
  const std::string hosts = learned_yaml(learn_hosts(clusters, now, filter, notes));
  return fmt::format("{}{}{}{}{}{}{}{}", settings, about_rates, rates, about_hosts, hosts, about_sources,
                     sources_of(clusters, asked), other_tables);
}

}  // namespace gpuacct
