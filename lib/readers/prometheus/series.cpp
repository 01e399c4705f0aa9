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

namespace {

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

RequestPart part_of(std::string_view resource) {
  return resource == "cpu" ? RequestPart::cpus : resource == "memory" ? RequestPart::memory : RequestPart::gpus;
}

bool is_active(std::string_view phase) { return phase == "Pending" || phase == "Running"; }

/// A claim has only its names to tell what it is for. These are the channels of NVLink domains and network devices.
bool is_for_other_devices(std::string_view names) {
  const std::string text = lower(names);
  const auto is_in = [&](const char* word) { return contains(text, word); };
  return !is_in("gpu") && std::ranges::any_of(std::array{"imex", "compute-domain", "rdma", "sriov"}, is_in);
}

/// True for a pod's limits, say, or a recording rule over its requests. The gauges of a card are not meant: their pod
/// may be the exporter.
bool tells_of_held_gpus(const Names& names) {
  if (names.pod.empty()) return false;
  if (!names.resource.empty()) return kubernetes::classify(names.resource).kind != kubernetes::Resource::Kind::other;
  const std::string metric = lower(names.metric);
  return contains(metric, "gpu") && (metric.starts_with("kube_") || contains(metric, "request"));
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

void SeriesReader::describe_request(const Names& names, Series& series) const {
  if (names.pod.empty() || names.resource.empty() || names.space.empty())
    fail("a series has no namespace, pod or resource label; ask for the metric without summing it");
  Metrics& metrics = *series.metrics;
  RequestSpan& span = series.span;
  series.metric = Metric::request;
  series.node_exported = names.node_exported;
  span.part = part_of(names.resource);
  span.product = Symbol(names.node_labels.text("nvidia_com_gpu_product"));
  if (!intake_.options().asked) metrics.parts.set(static_cast<std::size_t>(span.part));
  if (span.origin != Origin::state_metrics) return;
  span.uid = Symbol(names.uid);
  span.container = Symbol(names.container);
  if (names.metric == "kube_pod_init_container_resource_requests") span.role = Role::init_or_sidecar;
  metrics.needs_phases = metrics.needs_phases || !names.metric.empty();
  // A join with the phases can bring their label along.
  metrics.may_need_phases = metrics.may_need_phases || !is_active(names.phase);
}

/// The series that describe a pod or a node with their labels alone, and those that are not read.
void SeriesReader::describe_other(const Names& names, Value labels, Series& series) {
  Metrics& metrics = *series.metrics;
  RequestSpan& span = series.span;
  span.uid = Symbol(names.uid);
  const std::string_view policy = labels["restart_policy"].text();
  const std::string_view provider = labels["provider_id"].text();
  if (names.metric == "kube_pod_init_container_info" || (names.metric.empty() && !policy.empty())) {
    series.metric = Metric::info;
    metrics.add_role({span.space, span.pod, Symbol(names.container)}, span.uid,
                     policy == "Always" ? Role::sidecar : Role::init);
  } else if (names.metric == "kube_node_info") {
    series.metric = Metric::info;
    if (const auto machine = kubernetes::machine_witness(span.node, provider)) metrics.machines.insert(*machine);
  } else if (names.metric == "kube_pod_resourceclaim_info") {
    const std::string_view claim = labels["claim_name"].text();
    series.metric = Metric::hint;
    series.is_claim = true;
    series.detail = Symbol(claim.empty() ? "resource claim" : claim);
    series.counts = !is_for_other_devices(fmt::format("{} {}", claim, labels["resourceclaim_template_name"].text()));
  } else if (tells_of_held_gpus(names)) {
    series.metric = Metric::hint;
    series.detail = Symbol(names.metric.empty() ? "a metric without a name" : names.metric);
  }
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
  if (collected || is("kube_pod_resource_request", asks && names.container.empty())) {
    describe_request(names, series);
  } else if (is("kube_pod_container_resource_requests", asks) || name == "kube_pod_init_container_resource_requests") {
    series.span.origin = Origin::state_metrics;
    describe_request(names, series);
  } else if (is("kube_pod_status_phase", !names.phase.empty())) {
    series.metric = Metric::phase;
    series.span.uid = Symbol(names.uid);
    series.detail = Symbol(names.phase);
  } else if (is("kube_node_status_capacity", !names.node.empty() && !names.resource.empty())) {
    series.metric = Metric::capacity;
    // A part of a card matters once a pod holds it, and the requests show that.
    if (kubernetes::witness_of_resource(names.resource) && !kubernetes::measures_part_of_card(names.resource))
      series.metric = Metric::unknown_capacity;
    using Kind = kubernetes::Resource::Kind;
    const Kind kind = kubernetes::classify(names.resource).kind;
    series.counts = series.metric == Metric::unknown_capacity || kind == Kind::gpu || kind == Kind::memory_mib;
  } else if (name == "kube_pod_labels") {
    series.metric = Metric::pod_labels;
  } else if (is("kube_node_labels", !names.node.empty() && names.pod.empty())) {
    series.metric = Metric::labels;
  } else {
    describe_other(names, labels, series);
  }
  if (names.node.empty() && (series.metric == Metric::labels || series.metric == Metric::capacity))
    fail("a series of {} has no node label; ask for the metric without summing it", name);
  if (series.metric == Metric::other || (series.metric == Metric::hint && !series.is_claim)) {
    other_metrics_.emplace(name.empty() ? "a metric without a name" : name);
  } else {
    any_known_ = true;
  }
  series.span.resource = Symbol(names.resource);
  if (!names.pod.empty() && series.metric != Metric::labels) series.pod_labels = Symbol(names.pod_labels);
  if (series.metric == Metric::request && names.node_exported) exporter_nodes_.emplace(labels["node"].text());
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

void SeriesReader::add_phase(const Series& series, const Run& run, Interval when) {
  Phases& phases = series.metrics->phases;
  PodPhases& pod = phases.pods[{series.span.space, series.span.pod, series.span.uid}];
  if (!is_active(series.detail.str()) || Fraction::parse(run.value.str()) == 0) {
    phases.has_every_pod = true;
    return;
  }
  pod.active.add(when);
  if (series.detail.str() == "Running") pod.running.add(when);
}

void SeriesReader::add(const Series& series, const Run& run, Interval when) {
  Metrics& metrics = *series.metrics;
  const RequestSpan& span = series.span;
  if (series.labels && !span.node.empty()) metrics.nodes[span.node].push_back({.when = when, .labels = series.labels});
  if (!series.pod_labels.empty()) metrics.labels.push_back({span.space, span.pod.str(), when, series.pod_labels});
  if (series.metric == Metric::request) {
    RequestSpan& added = metrics.requests.front().emplace_back(span);
    added.when = when;
    added.amount = run.value;
  } else if (series.metric == Metric::capacity) {
    metrics.nodes[span.node].push_back(
        {.when = when, .resource = span.resource, .capacity = parse_count(run.value.str())});
  } else if (series.metric == Metric::phase) {
    add_phase(series, run, when);
  } else if (series.metric == Metric::hint && Fraction::parse(run.value.str()) > 0) {
    metrics.hints.push_back({when, span.space, span.pod, span.uid, span.node, series.detail, series.is_claim});
  } else if (series.metric == Metric::unknown_capacity && Fraction::parse(run.value.str()) > 0) {
    Witness& witness = metrics.unread.emplace_back(kubernetes::witness_of_resource(span.resource.str()).value());
    witness.source = Symbol("node capacity");
    witness.nodes = span.node;
    witness.when = when;
  }
}

void SeriesReader::finish(std::optional<Seconds> stated_step, bool had_readings) {
  if (!other_metrics_.empty() && !any_known_ && !had_readings) {
    fail("it holds {}; gpuacct reads kube_pod_resource_request or kube_pod_container_resource_requests",
         quote(abridged({other_metrics_.begin(), other_metrics_.end()})));
  }
  const bool is_live = intake_.options().asked.has_value();
  const Seconds step = is_live && stated_step ? steps_.asked_step(*stated_step) : steps_.step(stated_step);
  for (Series& series : exporter_nodes_.empty() ? std::span<Series>() : series_) {
    if (series.metric == Metric::request && !series.node_exported && exporter_nodes_.contains(series.span.node))
      series.span.node = {};
  }
  // A saved reply claims the time from its first sample to its last.
  std::map<IntervalSet*, Interval> extents;
  for (const Run& run : runs_) {
    const Series& series = series_[run.series];
    Metrics& metrics = *series.metrics;
    metrics.longest_step = std::max(metrics.longest_step, step);
    IntervalSet* claimed = nullptr;
    IntervalSet* sampled = &metrics.alive;
    if (series.metric == Metric::request) {
      metrics.topics.mark(Topic::history);
      OriginTime& time = metrics.time_of(series.span.origin);
      if (origin_ != Origin::collector) claimed = &time.claimed;
      sampled = &time.sampled.at(static_cast<std::size_t>(series.span.part));
    } else if (series.metric == Metric::phase) {
      claimed = &metrics.phases.claimed;
      sampled = &metrics.phases.sampled;
    }
    each_interval(run.samples, step, [&](Interval when) {
      if (series.counts) add(series, run, when);
      sampled->add(when);
      if (claimed == nullptr) return;
      // Live, all requests are asked for, and a cluster always has some.
      if (is_live) return claimed->add(when);
      extents.try_emplace(claimed, when).first->second.widen(when);
    });
  }
  for (const auto& [claimed, extent] : extents) claimed->add(extent);
}

}  // namespace gpuacct::prometheus
