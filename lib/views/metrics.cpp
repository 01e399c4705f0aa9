#include "gpuacct/views/metrics.h"

#include <algorithm>
#include <map>

#include "gpuacct/base/text.h"
#include "gpuacct/base/unicode.h"

namespace gpuacct {
namespace {

/// By their labels, so that no series is written twice.
using Samples = std::map<std::string, std::optional<Fraction>>;

std::string label(std::string_view name, std::string_view value) {
  return fmt::format("{}=\"{}\"", name, replace_all(replace_all(printable(value), "\\", "\\\\"), "\"", "\\\""));
}

std::string gauge(std::string_view name, std::string_view help, const Samples& samples) {
  std::string text = fmt::format("# HELP gpuacct_{0} {1}\n# TYPE gpuacct_{0} gauge\n", name, help);
  for (const auto& [labels, value] : samples) {
    if (value)
      text += fmt::format("gpuacct_{}{} {}\n", name, labels.empty() ? "" : "{" + labels + "}", value->decimal(6));
  }
  return text;
}

std::string node_labels(const Stock& stock) {
  return label("cluster", stock.cluster->name.str()) + "," + label("node", stock.node->name.str());
}

std::string health_metrics(const Overview& overview) {
  Samples up;
  Samples answered;
  for (const SourceHealth& source : whole_sources(overview.sources)) {
    up[label("source", source.name)] = source.is_up() ? 1 : 0;
    if (source.answered) answered[label("source", source.name)] = source.answered->epoch;
  }
  Samples current;
  Samples taken;
  for (const SourceHealth& source : overview.sources) {
    for (const Symbol cluster : source.clusters.empty() ? std::vector{Symbol(source.label())} : source.clusters) {
      current[label("cluster", cluster.str())] = source.is_current() ? 1 : 0;
      if (source.answered) taken[label("cluster", cluster.str())] = source.answered->epoch;
    }
  }
  return gauge("source_up", "1 if the source answered when it was last asked.", up) +
         gauge("source_last_success_timestamp_seconds",
               "When the source last answered, or the oldest file was written.", answered) +
         gauge("cluster_current", "0 if the cluster is down or its files are stale.", current) +
         gauge("cluster_timestamp_seconds", "When the cluster's counts were taken.", taken) +
         gauge("config_valid", "0 if the configuration has changed and cannot be used.",
               {{"", overview.config_fault ? 0 : 1}});
}

}  // namespace

std::string inventory_metrics(const std::vector<Stock>& stocks, Instant at, bool complete) {
  const auto cards = [&](std::string_view name, std::string_view help, std::optional<Fraction> Counts::* count) {
    Samples samples;
    for (const Stock& stock : stocks) {
      const std::string labels = node_labels(stock) + "," + label("product", product_name(stock.product));
      add_known(samples.try_emplace(labels, Fraction()).first->second, stock.counts.*count);
    }
    return gauge(name, help, samples);
  };
  Samples available;
  for (const Stock& stock : stocks) {
    available[node_labels(stock)] = stock.node->available ? 1 : 0;
    complete = complete && stock.counts.gpus && stock.counts.free;
  }
  return cards("gpus", "Physical cards: allocated + free + unavailable.", &Counts::gpus) +
         cards("gpus_allocated", "Cards held; a slice is its share of one.", &Counts::allocated) +
         cards("gpus_free", "Cards and shares that a new job could get.", &Counts::free) +
         cards("gpus_free_whole", "Whole cards that a new job could get.", &Counts::free_whole) +
         cards("gpus_unavailable", "Cards that are down, drained or broken, or lost between slices.",
               &Counts::unavailable) +
         gauge("node_available", "1 if a new job could start on the node.", available) +
         gauge("complete", "0 if a source is down or a count is missing.", {{"", complete ? 1 : 0}}) +
         gauge("snapshot_timestamp_seconds", "When the counts were taken.", {{"", at.epoch}});
}

std::string overview_metrics(const Overview& overview) {
  Samples findings;
  for (const Cluster& cluster : overview.clusters) {
    for (const std::string& severity : severity_names()) {
      findings[label("cluster", cluster.name.str()) + "," + label("severity", severity)] =
          std::ranges::count_if(overview.findings, [&](const ClusterFinding& row) {
            return row.cluster == &cluster && to_string(row.finding.severity) == severity;
          });
    }
  }
  Samples waiting;
  for (const Stock& stock : overview.stocks)
    waiting[label("cluster", stock.cluster->name.str()) + "," + label("product", product_name(stock.product))] = 0;
  for (const Holder& row : overview.waiting) {
    const std::string product = row.gpu.product ? product_name(row.gpu.product) : "any";
    add_known(
        waiting.try_emplace(label("cluster", row.cluster->name.str()) + "," + label("product", product), Fraction())
            .first->second,
        row.gpus);
  }
  Instant oldest = overview.at;
  for (const SourceHealth& source : overview.sources) oldest = std::min(oldest, source.answered.value_or(oldest));
  return inventory_metrics(overview.stocks, oldest, overview.is_complete()) +
         gauge("gpus_waiting", "Cards that queued work asks for, by the product that it is pinned to.", waiting) +
         health_metrics(overview) + gauge("findings", "Findings of gpuacct check.", findings);
}

}  // namespace gpuacct
