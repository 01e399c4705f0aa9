#include "steps.h"

#include <algorithm>
#include <iterator>

#include "clock.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"

namespace gpuacct::slurm {
namespace {

/// Slurm writes a missing figure as one of the largest numbers of 32 or 64 bits.
std::optional<std::int64_t> activity_of(std::optional<Fraction> percent) {
  if (!percent || *percent < 0 || *percent > 10'000'000) return std::nullopt;
  return (*percent * (millionths / 100)).to_integer();
}

std::optional<std::int64_t> mebibytes_of(std::optional<Fraction> bytes) {
  if (!bytes || *bytes < 0 || *bytes >= std::int64_t{1} << 56U) return std::nullopt;
  return (*bytes / mebibyte).ceil().to_integer();
}

/// Keys are matched whole: `gres/gpu` begins both of those that are read.
std::string_view entry_of(std::string_view list, std::string_view key) {
  for (const std::string_view entry : split(list, ',')) {
    if (before(entry, "=") == key) return after(entry, "=");
  }
  return {};
}

/// Bytes, unless it has a suffix.
std::optional<Fraction> size_of(std::string_view text) {
  const std::size_t suffix = text.empty() ? std::string::npos : std::string_view("KMGTP").find(text.back());
  if (suffix == std::string::npos) return Fraction::parse(text);
  const auto number = Fraction::parse(text.substr(0, text.size() - 1));
  return number ? std::optional(*number * (std::int64_t{1} << (10 * (suffix + 1)))) : std::nullopt;
}

bool has_figure(const Peak& peak) { return peak.activity || peak.memory_mib; }

/// A GPU is listed with its type and without, as far as the site tracks each.
class GpuCount {
 public:
  void add(std::string_view name, std::optional<std::int64_t> count) {
    if (name != "gpu" && !name.starts_with("gpu:")) return;
    (name == "gpu" ? untyped_ : typed_) += std::clamp<std::int64_t>(count.value_or(0), 0, INT32_MAX);
  }
  [[nodiscard]] std::int64_t total() const { return std::max(untyped_, typed_); }

 private:
  std::int64_t untyped_ = 0;
  std::int64_t typed_ = 0;
};

std::optional<Peak> if_of_gpus(Peak peak, std::string_view name, const GpuCount& gpus) {
  peak.gpus = gpus.total();
  if (!has_figure(peak) && peak.gpus == 0) return std::nullopt;
  peak.step = Symbol(name);
  return peak;
}

}  // namespace

std::optional<Peak> parse_step_usage(std::string_view name, std::string_view allocated, std::string_view most,
                                     std::string_view total) {
  if (!contains(allocated, "gres/gpu") && !contains(most, "gres/gpu") && !contains(total, "gres/gpu"))
    return std::nullopt;
  GpuCount gpus;
  for (const std::string_view entry : split(allocated, ','))
    gpus.add(after(before(entry, "="), "gres/"), to_integer(after(entry, "=")));
  // The total is never below the busiest task, so it can stand in for that.
  return if_of_gpus({.activity = activity_of(Fraction::parse(entry_of(most.empty() ? total : most, "gres/gpuutil"))),
                     .memory_mib = mebibytes_of(size_of(entry_of(total.empty() ? most : total, "gres/gpumem"))),
                     .cpu_time = parse_elapsed(before(entry_of(total, "cpu"), "."))},
                    name, gpus);
}

std::optional<Peak> read_step_usage(Value step) {
  // What the text calls TRESUsageIn is `requested` here.
  const auto figure = [&](std::string_view statistic, std::string_view name) -> std::optional<Fraction> {
    for (const Value entry : step["tres"]["requested"][statistic].items()) {
      if (entry["name"].text() == name) return Fraction::parse(entry["count"].scalar());
    }
    return std::nullopt;
  };
  GpuCount gpus;
  for (const Value entry : step["tres"]["allocated"].items()) gpus.add(entry["name"].text(), entry["count"].integer());
  const Value id = step["step"]["id"];
  const std::string name = id.is_object() ? id["step_id"].scalar() : id.scalar();
  return if_of_gpus({.activity = activity_of(figure("max", "gpuutil")),
                     .memory_mib = mebibytes_of(figure("total", "gpumem")),
                     .cpu_time = step["time"]["total"]["seconds"].integer()},
                    contains(name, ".") ? after(name, ".") : std::string_view(name), gpus);
}

void add_peak(Intake& intake, Symbol cluster, Peak peak) {
  auto& steps = intake.draft<Steps>(cluster);
  if (has_figure(peak)) steps.topics.mark(Topic::readings);
  if (!peak.when.empty()) steps.peaks.push_back(std::move(peak));
}

void Steps::absorb(Draft& other) { std::ranges::move(dynamic_cast<Steps&>(other).peaks, std::back_inserter(peaks)); }

void Steps::finish(Cluster& cluster, Batch& batch, const ReadOptions& options) {
  if (std::ranges::none_of(peaks, has_figure)) return;
  if (std::ranges::none_of(peaks, [](const Peak& peak) { return peak.activity > 0 || peak.memory_mib > 0; })) {
    cluster.topics.notes(Topic::readings)
        .warn({"step-readings-all-zero", cluster.name},
              "{}: gres/gpuutil and gres/gpumem are 0 in every step, so they count as unread; Slurm fills them only "
              "with AutoDetect=nvml or rsmi",
              cluster.name.str());
    for (Peak& peak : peaks) peak.activity = peak.memory_mib = std::nullopt;
  }
  batch.add(Observation::Kind::readings, options.now, false).records.peaks = std::move(peaks);
}

}  // namespace gpuacct::slurm
