#include "app/site_tables.h"

#include <algorithm>

#include "coldfront/reader.h"
#include "gpuacct/billing/allocations.h"

namespace gpuacct::cmd {

void apply_site_tables(Context& context, std::vector<Cluster>& clusters, const std::vector<Topic>& topics,
                       Interval period) {
  apply_site_tables(context.config, clusters, topics, period, context.notes);
}

void apply_site_tables(Config& config, std::vector<Cluster>& clusters, const std::vector<Topic>& topics,
                       Interval period, Notes& notes) {
  for (Cluster& cluster : clusters) apply_aliases(cluster, config.terms.aliases, period);
  std::vector<Allocation> allocations = config.allocations;
  const auto needs_them = [](Topic topic) {
    return topic == Topic::quotas || topic == Topic::history || topic == Topic::owners;
  };
  if (config.coldfront && std::ranges::any_of(topics, needs_them)) {
    std::string passing;
    std::string& answer = topics.front() == Topic::history ? config.contents[config.coldfront->url] : passing;
    std::ranges::copy(coldfront::fetch_allocations(*config.coldfront, answer, notes), std::back_inserter(allocations));
  }
  apply_allocations(clusters, std::move(allocations), topics.front() == Topic::quotas, config.terms.projects);
}

}  // namespace gpuacct::cmd
