#include "series.h"

#include <algorithm>
#include <set>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "kubernetes/layers.h"

namespace gpuacct::meters {
namespace {

/// The value of the first of these labels that has one.
std::string_view first_of(const LabelPairs& labels, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    const auto label = std::ranges::find(labels, name, &LabelPairs::value_type::first);
    if (label != labels.end() && !label->second.empty()) return label->second;
  }
  return {};
}

std::optional<Meter> meter_named(std::string_view name) {
  static const std::map<std::string_view, Meter> meters{{"DCGM_FI_DEV_GPU_UTIL", Meter::utilisation},
                                                        {"DCGM_FI_PROF_GR_ENGINE_ACTIVE", Meter::engine},
                                                        {"DCGM_FI_DEV_FB_USED", Meter::used},
                                                        {"DCGM_FI_DEV_FB_FREE", Meter::free},
                                                        {"DCGM_FI_DEV_FB_RESERVED", Meter::reserved},
                                                        {"DCGM_FI_DEV_FB_TOTAL", Meter::total},
                                                        {"container_cpu_usage_seconds_total", Meter::cpu_counter},
                                                        {"pod:container_cpu_usage:sum", Meter::cores}};
  if (contains(name, ":container_cpu_usage_seconds_total:") && contains(name, "rate")) return Meter::cores;
  const auto found = meters.find(name);
  return found == meters.end() ? std::nullopt : std::optional(found->second);
}

/// Unless Prometheus scrapes with honor_labels, the workload is in the `exported_*` labels. The plain labels then name
/// the exporter's own pod, and a card without a workload has only those.
void name_pod(const LabelPairs& labels, Reading& subject) {
  subject.workload = Symbol(first_of(labels, {"exported_pod", "exported_pod_name", "pod_name"}));
  subject.project = Symbol(first_of(labels, {"exported_namespace", "exported_pod_namespace", "pod_namespace"}));
  if (subject.project.empty()) subject.project = Symbol(first_of(labels, {"namespace"}));
  const std::string_view pod = first_of(labels, {"pod"});
  const bool is_exporter = contains(pod, "dcgm-exporter") ||
                           contains(first_of(labels, {"container"}), "dcgm-exporter") ||
                           pod == first_of(labels, {"Hostname", "hostname"});
  if (subject.workload.empty() && !is_exporter) subject.workload = Symbol(pod);
  // A card that a placeholder pod holds is used by other pods, which the exporter does not name.
  const auto role = kubernetes::witness_of(
      {Symbol(first_of(labels, {"exported_namespace", "namespace"})), subject.workload, subject.node});
  if (role && role->kind == Witness::Kind::unmeasured) subject.workload = {};
}

void name_device(const LabelPairs& labels, Reading& subject) {
  subject.node = Symbol(first_of(labels, {"Hostname", "hostname", "exported_node", "node", "kubernetes_node"}));
  const std::string_view uuid = first_of(labels, {"UUID", "uuid"});
  const std::string_view instance = first_of(labels, {"GPU_I_ID"});
  const std::string card =
      uuid.empty() ? fmt::format("{}/{}", subject.node.str(), first_of(labels, {"gpu", "device"})) : std::string(uuid);
  subject.device = Symbol(instance.empty() ? card : fmt::format("{}/{}", card, instance));
  subject.product = Symbol(first_of(labels, {"modelName"}));
  subject.mig = Symbol(lower(first_of(labels, {"GPU_I_PROFILE"})));
  if (subject.mig.empty() && !instance.empty()) subject.mig = unsized_mig();
  subject.shared = !first_of(labels, {"vgpu"}).empty();
}

/// `gpu0`, or `gpu0/3` for a slice.
Symbol index_of(const LabelPairs& labels) {
  const std::string_view instance = first_of(labels, {"GPU_I_ID"});
  return Symbol(fmt::format("gpu{}{}{}", first_of(labels, {"gpu"}), instance.empty() ? "" : "/", instance));
}

/// False for the pod's own cgroup and its sandbox, which would count its containers twice.
bool name_container(const LabelPairs& labels, Meter meter, Reading& subject) {
  name_pod(labels, subject);
  const std::string_view container = first_of(labels, {"exported_container", "container_name", "container"});
  const bool is_summed = meter == Meter::cores && first_of(labels, {"id", "cpu"}).empty();
  const std::string_view core = first_of(labels, {"cpu"});
  subject.device =
      Symbol(core.empty() || core == "total" ? std::string(container) : fmt::format("{}/{}", container, core));
  return !subject.workload.empty() && container != "POD" && (is_summed || !container.empty());
}

/// A card that nobody holds is kept, without a workload, only if it was busy. The audit reports that.
bool keep_if_busy(Track& track) {
  const auto is_busy = [](const Sample& sample) { return sample.value >= millionths / 10; };
  track.subject.project = track.subject.workload = {};
  return (track.meter == Meter::utilisation || track.meter == Meter::engine) && !track.subject.node.empty() &&
         std::ranges::any_of(track.samples, is_busy);
}

std::string identity_of(const LabelPairs& labels) {
  std::string identity;
  for (const auto& [name, value] : labels) identity.append(name).append(1, '\0').append(value).append(1, '\0');
  return identity;
}

}  // namespace

bool MeterReader::describe(const LabelPairs& labels, Series*& found) {
  std::string_view name = first_of(labels, {"__name__"});
  if (name.empty() && !first_of(labels, {"UUID", "modelName"}).empty()) {
    fail("a series of dcgm-exporter has lost its name in the query, so its unit is unknown; ask for the plain metric");
  }
  // A live source asks for five-minute summaries, and names them like recording rules.
  const bool summed = strip_prefix(name, "gpuacct:") && strip_suffix(name, ":5m");
  std::optional<Meter> meter = meter_named(name);
  const bool is_rate = name.empty() && !first_of(labels, {"cpu"}).empty() && !first_of(labels, {"pod"}).empty();
  if (is_rate || (summed && meter == Meter::cpu_counter)) meter = Meter::cores;
  if (!meter) return false;

  any_ = true;
  Series series{.cluster = Symbol(first_of(labels, {"cluster"})), .track = {.meter = *meter}};
  last_cluster_ = series.cluster;
  if (summed) series.track.window = Slot::length;
  Reading& subject = series.track.subject;
  in_kubernetes_ = in_kubernetes_ || std::ranges::any_of(labels, [](const auto& label) {
                     return label.first.ends_with("namespace") || label.first.ends_with("pod");
                   });
  if (*meter >= Meter::cores) {
    series.platform = Platform::kubernetes;
    if (!name_container(labels, *meter, subject)) return true;
  } else {
    name_device(labels, subject);
    name_pod(labels, subject);
    series.exported = !first_of(labels, {"exported_pod"}).empty();
    series.space = Symbol(first_of(labels, {"namespace"}));
    // Under MIG this one is a constant 0, whatever the slice does.
    if (*meter == Meter::utilisation && !subject.mig.empty()) return true;
    const std::string_view job = first_of(labels, {"hpc_job"});
    if (!job.empty()) series.space = {};
    if (!job.empty() || subject.workload.empty()) {
      series.platform = job.empty() ? Platform::host : Platform::slurm;
      subject.workload = job.empty() ? index_of(labels) : Symbol(job);
      subject.project = {};
    } else {
      series.platform = Platform::kubernetes;
    }
  }
  found = &series_.try_emplace(identity_of(labels), std::move(series)).first->second;
  return true;
}

bool MeterReader::read(const TimeSeries& series) {
  if (!series.labels.is_object() || series.labels["__name__"].text().starts_with("kube_")) return false;
  if (!series.is_range && series.runs.empty()) return false;
  LabelPairs labels;
  for (const auto& [key, value] : series.labels.members()) labels.emplace_back(key, value.text());
  Series* found = nullptr;
  if (!describe(labels, found)) return false;
  if (found == nullptr) return true;
  for (const SampleRun& run : series.runs) {
    for (std::int64_t index = 0; index < run.count; ++index)
      unusable_ += found->track.add(Instant{run.millis(index) / 1000}, run.value) ? 0U : 1U;
  }
  return true;
}

bool MeterReader::read(const LabelPairs& labels, Instant at, std::string_view value) {
  Series* found = nullptr;
  if (!describe(labels, found)) return false;
  if (found != nullptr && !found->track.add(at, value)) ++unusable_;
  return true;
}

Meters& MeterReader::draft(Platform platform, Symbol cluster) {
  if (platform == Platform::kubernetes) return intake_.draft<MetersOf<Platform::kubernetes>>(cluster);
  if (platform == Platform::slurm) return intake_.draft<MetersOf<Platform::slurm>>(cluster);
  return intake_.draft<MetersOf<Platform::host>>(cluster);
}

bool MeterReader::finish() {
  if (!any_) return false;
  // Where there is a scheduler, a device without a workload is one that nobody holds.
  const auto has_job = [](const auto& entry) { return entry.second.platform == Platform::slurm; };
  const bool in_slurm = std::ranges::any_of(series_, has_job);
  // If any series has its workload in `exported_*`, its plain labels show the exporter's namespace, whatever that is
  // called.
  std::set<Symbol> exporters;
  for (const auto& [identity, series] : series_) {
    if (series.exported) exporters.insert(series.space);
  }
  // A live source without Slurm jobs is a Kubernetes cluster, even if none of its cards has a pod.
  in_kubernetes_ = in_kubernetes_ || (intake_.options().asked && !in_slurm);
  const auto is_unheld = [&](const Series& series) {
    if (series.platform == Platform::host) return in_kubernetes_ || in_slurm;
    return series.track.meter < Meter::cores && !series.exported && !series.space.empty() &&
           exporters.contains(series.space);
  };
  for (auto entry = series_.begin(); entry != series_.end();) {
    Series& series = entry->second;
    const bool is_kept = !is_unheld(series) || keep_if_busy(series.track);
    if (series.track.subject.workload.empty()) series.platform = in_slurm ? Platform::slurm : Platform::kubernetes;
    entry = is_kept ? std::next(entry) : series_.erase(entry);
  }
  std::vector<const Track*> tracks;
  tracks.reserve(series_.size());
  for (const auto& [identity, series] : series_) tracks.push_back(&series.track);
  const Seconds step = usual_step(tracks, intake_.options().step);

  Meters* last = nullptr;
  bool sparse = false;
  for (auto& [identity, series] : series_) {
    last = &draft(series.platform, series.cluster);
    last->add(series.track, step);
    sparse = sparse || (series.track.meter == Meter::used && !series.track.window && step > Slot::length);
    series.track.samples = std::vector<Sample>();
  }
  if (last == nullptr) last = &draft(in_kubernetes_ ? Platform::kubernetes : Platform::host, last_cluster_);
  last->topics.mark(Topic::readings);
  Notes& notes = last->topics.notes(Topic::readings);
  if (unusable_ > 0) {
    notes.note({"invalid-samples", intake_.name()},
               "{}: {} had no value, or one out of range; that time counts as unmeasured, not as idle", intake_.name(),
               counted(unusable_, "sample"));
  }
  if (sparse) {
    notes.note({"sparse-samples", intake_.name()},
               "{}: its samples are {} or more apart, so a peak of memory between two of them is missed",
               intake_.name(), describe_duration(step));
  }
  return true;
}

}  // namespace gpuacct::meters
