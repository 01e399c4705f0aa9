#include "series.h"

#include <algorithm>
#include <span>
#include <utility>

#include "gpuacct/base/error.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/scan.h"
#include "gpuacct/base/text.h"
#include "kubernetes/resources.h"

namespace gpuacct::prometheus {
namespace {

/// The labels of a series that are read.
struct Names {
  std::string_view metric;
  std::string_view cluster;
  std::string_view space;
  std::string_view pod;
  std::string_view uid;
  std::string_view node;
  std::string_view container;
  std::string_view resource;
  std::string_view phase;
  bool node_exported = false;
  kubernetes::Labels node_labels;
  std::string pod_labels;
};

/// Unless a scrape honours the target's labels, Prometheus keeps them as `exported_*`, and the plain ones name the
/// exporter itself.
Names names_of(Value labels) {
  static constexpr std::array<std::pair<std::string_view, std::string_view Names::*>, 9> fields{
      {{"__name__", &Names::metric},
       {"cluster", &Names::cluster},
       {"namespace", &Names::space},
       {"pod", &Names::pod},
       {"uid", &Names::uid},
       {"node", &Names::node},
       {"container", &Names::container},
       {"resource", &Names::resource},
       {"phase", &Names::phase}}};
  Names names;
  for (auto [key, value] : labels.members()) {
    if (strip_prefix(key, "label_")) {
      names.node_labels.set(key, value.text());
      if (!key.starts_with("nvidia_com_") && value.exists())
        names.pod_labels += fmt::format("{}={}\n", key, value.text());
      continue;
    }
    const bool exported = strip_prefix(key, "exported_");
    names.node_exported = names.node_exported || (exported && key == "node");
    for (const auto& [name, field] : fields) {
      if (name.size() == key.size() && starts_with_short(key, name) && (exported || (names.*field).empty()))
        names.*field = value.text();
    }
  }
  return names;
}

RequestParts parts_of(std::string_view resource) {
  const RequestPart part = resource == "cpu"      ? RequestPart::cpus
                           : resource == "memory" ? RequestPart::memory
                                                  : RequestPart::gpus;
  return RequestParts().set(static_cast<std::size_t>(part));
}

/// A sample stands for one step from its time on, so a run that skips steps is many intervals.
template <typename Visit>
void each_interval(const SampleRun& run, Seconds step, const Visit& visit) {
  const Instant first{run.first_millis / 1000};
  if (run.stride_millis == step * 1000) return visit(Interval{first, first + run.count * step});
  for (std::int64_t index = 0; index < run.count; ++index) {
    const Instant at = first + index * run.stride_millis / 1000;
    visit(Interval{at, at + step});
  }
}

}  // namespace

std::shared_ptr<const kubernetes::Labels> SeriesReader::shared(kubernetes::Labels labels) {
  auto& stored = label_sets_[labels];
  if (!stored) stored = std::make_shared<const kubernetes::Labels>(std::move(labels));
  return stored;
}

SeriesReader::Series SeriesReader::describe(Value labels, std::string_view resource) {
  Names names = names_of(labels);
  const std::string_view name = names.metric;
  const bool collected = origin_ == Origin::collector;
  if (names.resource.empty()) names.resource = resource;
  Series series{
      .metrics = &intake_.draft<Metrics>(collected ? cluster_ : Symbol(names.cluster)),
      .span = {.space = Symbol(names.space), .pod = Symbol(names.pod), .node = Symbol(names.node), .origin = origin_}};
  // Arithmetic in a query drops the metric's name, and then the labels have to tell.
  const auto is = [&](std::string_view metric, bool by_labels) { return name.empty() ? by_labels : name == metric; };
  const bool asks = !names.pod.empty() && !names.resource.empty();
  series.span.init = name == "kube_pod_init_container_resource_requests";
  if (collected || is("kube_pod_resource_request", asks && names.container.empty())) {
    series.metric = Metric::request;
  } else if (series.span.init || is("kube_pod_container_resource_requests", asks)) {
    series.metric = Metric::request;
    series.span.origin = Origin::state_metrics;
    series.span.uid = Symbol(names.uid);
    series.span.container = Symbol(names.container);
    series.metrics->needs_phases = series.metrics->needs_phases || !name.empty();
    series.metrics->may_need_phases = true;
  } else if (is("kube_pod_status_phase", !names.phase.empty())) {
    series.metric = Metric::phase;
    series.span.uid = Symbol(names.uid);
    series.counts = names.phase == "Pending" || names.phase == "Running";
  } else if (is("kube_node_status_capacity", !names.node.empty() && !names.resource.empty())) {
    series.metric = Metric::capacity;
    series.counts = kubernetes::classify(names.resource).kind == kubernetes::Resource::Kind::gpu;
  } else if (name == "kube_pod_labels") {
    series.metric = Metric::pod_labels;
  } else if (is("kube_node_labels", !names.node.empty() && names.pod.empty())) {
    series.metric = Metric::labels;
  } else {
    other_metrics_.emplace(name.empty() ? "a metric without a name" : name);
  }
  series.span.resource = Symbol(names.resource);
  if (!names.pod.empty() && series.metric != Metric::labels) series.pod_labels = Symbol(names.pod_labels);
  if (series.metric == Metric::request) {
    if (!asks || names.space.empty())
      fail("a series has no namespace, pod or resource label; ask for the metric without summing it");
    series.counts = !names.node.empty();  // A pod that is not scheduled holds nothing.
    series.node_exported = names.node_exported;
    if (names.node_exported) exporter_nodes_.emplace(labels["node"].text());
    series.metrics->parts |= intake_.options().asked ? RequestParts().set() : parts_of(names.resource);
    series.span.product = Symbol(names.node_labels.text("nvidia_com_gpu_product"));
  }
  if (series.metric == Metric::labels || !series.span.product.empty())
    series.labels = shared(std::move(names.node_labels));
  return series;
}

bool SeriesReader::is_amount(Symbol value, Metrics& metrics) {
  const std::uint32_t id = value.id();
  if (id < valid_amounts_.size() && valid_amounts_[id]) return true;
  const std::string& text = value.str();
  if (text == "NaN" || text.ends_with("Inf")) {
    metrics.topics.notes(Topic::history)
        .incomplete({"invalid-samples", intake_.name()},
                    "{}: some samples are {}, which is no amount, so their time is not counted", intake_.name(), text);
    return false;
  }
  const auto amount = Fraction::parse(text);
  if (!amount || *amount < 0) fail("the sample {} is not an amount; expected a number, 0 or more", quote(text));
  if (id >= valid_amounts_.size()) valid_amounts_.resize(2 * std::size_t{id} + 1);
  valid_amounts_[id] = true;
  return true;
}

void SeriesReader::read(const TimeSeries& series, std::string_view resource) {
  if (!series.labels.is_object() || !series.is_range) {
    fail("expected a series with 'metric' and 'values'; save the reply of /api/v1/query_range");
  }
  Series described = describe(series.labels, resource);
  if (described.metric == Metric::other) return;
  steps_.add(series.runs);
  for (SampleRun samples : series.runs) {
    const Symbol value(std::exchange(samples.value, {}));
    if (is_amount(value, *described.metrics)) runs_.push_back({series_.size(), samples, value});
  }
  series_.push_back(std::move(described));
}

void SeriesReader::add(const Series& series, const Run& run, Interval when) {
  Metrics& metrics = *series.metrics;
  const RequestSpan& span = series.span;
  if (series.labels) metrics.nodes[span.node].push_back({.when = when, .labels = series.labels});
  if (!series.pod_labels.empty()) metrics.labels.push_back({span.space, span.pod.str(), when, series.pod_labels});
  if (series.metric == Metric::request) {
    RequestSpan& added = metrics.requests.front().emplace_back(span);
    added.when = when;
    added.amount = run.value;
  } else if (series.metric == Metric::capacity) {
    metrics.nodes[span.node].push_back(
        {.when = when, .resource = span.resource, .capacity = parse_count(run.value.str())});
  } else if (series.metric == Metric::phase && Fraction::parse(run.value.str()) > 0) {
    metrics.active[{span.space, span.pod, span.uid}].add(when);
  }
}

void SeriesReader::finish(std::optional<Seconds> stated_step, bool had_readings) {
  const Seconds step = steps_.step(stated_step);
  for (Series& series : exporter_nodes_.empty() ? std::span<Series>() : series_) {
    if (series.metric == Metric::request && !series.node_exported && exporter_nodes_.contains(series.span.node))
      series.counts = false;
  }
  // A reply covers the time from its first sample to its last.
  std::map<IntervalSet*, Interval> extents;
  bool any_placed = false;
  bool any_request = false;
  for (const Run& run : runs_) {
    const Series& series = series_[run.series];
    const bool is_request = series.metric == Metric::request;
    any_request = any_request || is_request;
    any_placed = any_placed || (is_request && series.counts);
    IntervalSet* covers =
        is_request ? &series.metrics->covered.at(static_cast<std::size_t>(series.span.origin)) : nullptr;
    if (series.metric == Metric::phase) covers = &series.metrics->phases_covered;
    if (is_request) series.metrics->topics.mark(Topic::history);
    each_interval(run.samples, step, [&](Interval when) {
      if (series.counts) add(series, run, when);
      if (covers == nullptr || origin_ == Origin::collector) return;
      if (intake_.options().asked) return covers->add(when);  // We asked, so we know that silence is a gap.
      Interval& extent = extents.try_emplace(covers, when).first->second;
      extent.widen(when);
    });
  }
  for (const auto& [covers, extent] : extents) covers->add(extent);
  if (!other_metrics_.empty() && series_.empty() && !had_readings) {
    fail("it holds {}; gpuacct reads kube_pod_resource_request or kube_pod_container_resource_requests",
         quote(abridged({other_metrics_.begin(), other_metrics_.end()})));
  }
  if (any_request && !any_placed) {
    series_.front()
        .metrics->topics.notes(Topic::history)
        .warn({"no-node-label", intake_.name()},
              "{}: no series has a node label, so every pod in it counts as unscheduled and holds nothing",
              intake_.name());
  }
}

}  // namespace gpuacct::prometheus
