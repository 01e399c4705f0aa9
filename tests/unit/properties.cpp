#include <rapidcheck.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "gpuacct/base/hostlist.h"
#include "gpuacct/collect/collector.h"
#include "gpuacct/config/config.h"
#include "gpuacct/output/render.h"
#include "gpuacct/readers/read.h"
#include "gpuacct/reports/inventory.h"
#include "gpuacct/reports/invoice.h"
#include "testing.h"

namespace gpuacct {
namespace {

/// From `least` to `most`, however small RapidCheck wants its values to be.
int any(int least, int most) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1)); }

constexpr Instant origin{1759276800};
constexpr Interval period{origin + 1000, origin + 9000};

ReadOptions options() { return {.now = origin + day, .threads = 1, .wants_history = true, .stated_period = period}; }

std::vector<Input> inputs_of(const std::vector<std::string>& texts) {
  std::vector<Input> inputs;
  inputs.reserve(texts.size());
  for (const std::string& text : texts)
    inputs.push_back({.name = "input", .open = [text](Inflow&) { return TextFile::from_bytes(text); }});
  return inputs;
}

std::vector<Cluster> read(const std::vector<std::string>& texts) {
  Notes notes;
  return with_history(read_inputs(inputs_of(texts), all_readers(), options(), notes), period, {});
}

struct Job {
  int id = 0;
  int project = 0;
  int node = 0;
  Interval when;
  int gpus = 0;
  int slice = 0;  ///< Compute slices of an A100; 0 for whole cards.
  int cpus = 0;
};

Interval any_interval() {
  const Instant start = origin + any(0, 9000);
  return {start, start + any(1, 3000)};
}

std::vector<Job> any_jobs() {
  std::vector<Job> jobs;
  for (int id = any(1, 8); id > 0; --id)
    jobs.push_back({id, any(0, 2), any(0, 2), any_interval(), any(1, 4), any(0, 3), any(1, 70)});
  return jobs;
}

std::string sacct(const std::vector<Job>& jobs) {
  std::string text = "JobID|Account|Start|End|NodeList|AllocTRES\n";
  for (const Job& job : jobs) {
    const std::string type = job.slice == 0 ? "" : fmt::format("_{}g.{}gb", job.slice, 5 << (job.slice - 1));
    text += fmt::format("{}|p{}|{}|{}|n{}|cpu={},gres/gpu:a100{}={}\n", job.id, job.project, job.when.start.epoch,
                        job.when.end.epoch, job.node, job.cpus, type, job.gpus);
  }
  return text;
}

/// The jobs whole or cut in two, repeated, and dealt into files in another order.
std::vector<std::string> scattered(const std::vector<Job>& jobs) {
  std::vector<std::vector<Job>> files(static_cast<std::size_t>(any(1, 4)));
  const auto deal = [&](Job job, Interval when) {
    job.when = when;
    auto& file = files[static_cast<std::size_t>(any(0, static_cast<int>(files.size()) - 1))];
    file.insert(file.begin() + any(0, static_cast<int>(file.size())), job);
  };
  for (const Job& job : jobs) {
    const Instant cut = job.when.start + any(0, static_cast<int>(job.when.length()));
    for (const Interval piece : cut_at(job.when, {cut})) {
      for (int copies = any(1, 2); copies > 0; --copies) deal(job, piece);
    }
  }
  std::vector<std::string> texts(files.size());
  std::ranges::transform(files, texts.begin(), sacct);
  return texts;
}

/// A unit of 16 CPUs that costs 2 and then 3, one outage of the cluster, and one of node n0.
struct Site {
  Instant rate_change = origin + any(0, 10000);
  Interval outage = any_interval();
  Interval node_outage = any_interval();
  int rounding = any(0, 2);

  [[nodiscard]] Terms terms() const {
    const std::string text = fmt::format(
        "{{round_hours: {5}, rates: [{{product: A100, cpus: 16, rate: 2, until: '{0}'}}, {{product: A100, cpus: 16, "
        "rate: 3, from: '{0}'}}],"
        " outages: [{{from: '{1}', until: '{2}'}}, {{from: '{3}', until: '{4}', nodes: n0}}]}}",
        rfc3339(rate_change), rfc3339(outage.start), rfc3339(outage.end), rfc3339(node_outage.start),
        rfc3339(node_outage.end), std::array{"none", "up", "up-per-workload"}.at(static_cast<std::size_t>(rounding)));
    Notes notes;
    return load_config({.path = "config", .open = [&](const std::string&) { return TextFile::from_bytes(text); }},
                       notes)
        .terms;
  }
};

std::vector<InvoiceLine> invoice(const std::vector<Cluster>& clusters, const Terms& terms, Interval when = period) {
  Filter filter;
  Notes notes;
  return make_invoice(clusters, when, terms, filter, notes);
}

std::string as_text(const Table& table) { return render(table, {.format = Format::json}); }

using Hours = std::map<std::pair<std::string, std::int64_t>, std::string>;

Hours exact_hours(const std::vector<InvoiceLine>& lines) {
  std::map<Hours::key_type, Fraction> sums;
  for (const InvoiceLine& line : lines)
    sums[{line.project.str(), line.rate.value().per_hour.to_integer()}] += line.exact_hours;
  Hours hours;
  for (const auto& [key, sum] : sums) hours[key] = sum.exact();
  return hours;
}

/// Second by second, in sevenths of a unit, with nothing but integers.
Hours naive_hours(const std::vector<Job>& jobs, const Site& site) {
  std::map<Hours::key_type, std::int64_t> sevenths;
  for (const Job& job : jobs) {
    const int step = job.slice == 0 ? 7 : job.slice;
    int size = job.gpus * step;
    while (size * 16 < job.cpus * 7) size += step;
    for (Instant at = job.when.start; at < job.when.end; at = at + 1) {
      if (!period.contains(at) || site.outage.contains(at) || (job.node == 0 && site.node_outage.contains(at)))
        continue;
      sevenths[{"p" + std::to_string(job.project), at < site.rate_change ? 2 : 3}] += size;
    }
  }
  Hours hours;
  for (const auto& [key, sum] : sevenths) hours[key] = Fraction(sum, 7 * 3600).exact();
  return hours;
}

/// A node and a pod on it, in both notations.
struct Dump {
  std::string json;
  std::string yaml;
};

Dump any_dump() {
  const auto suffix = std::array{"", "-SHARED", "-MIG-1g.5gb", "-MIG-3g.20gb", "-MIG-2g.10gb-SHARED"}.at(
      static_cast<std::size_t>(any(0, 4)));
  const int capacity = any(0, 30);
  const std::array<int, 6> numbers{any(0, 8), any(2, 4), capacity, any(0, capacity), any(0, 9), any(0, 32)};
  const char* const cordoned = any(0, 3) == 0 ? "true" : "false";
  const auto fill = [&](std::string_view form) {
    return fmt::format(fmt::runtime(form), suffix, numbers[0], numbers[1], numbers[2], numbers[3], numbers[4],
                       numbers[5], cordoned);
  };
  return {
      fill(
          R"({{"kind": "Node", "metadata": {{"name": "n", "labels": {{"nvidia.com/gpu.product": "NVIDIA-A100-SXM4-40GB{0}",
      "nvidia.com/gpu.count": "{1}", "nvidia.com/gpu.replicas": "{2}"}}}}, "spec": {{"unschedulable": {7}}}, "status": {{
      "capacity": {{"nvidia.com/gpu": {3}, "nvidia.com/mig-1g.5gb": {5}}}, "allocatable": {{"nvidia.com/gpu": {4}, "nvidia.com/mig-1g.5gb": {5}}}}}}}
      {{"kind": "Pod", "metadata": {{"name": "p"}}, "spec": {{"nodeName": "n", "containers": [{{"resources": {{"limits": {{"nvidia.com/gpu": {6}}}}}}}]}}}})"),
      fill("kind: Node\nmetadata:\n  name: n\n  labels:\n    nvidia.com/gpu.product: NVIDIA-A100-SXM4-40GB{0}\n"
           "    nvidia.com/gpu.count: '{1}'\n    nvidia.com/gpu.replicas: \"{2}\"\nspec:\n  unschedulable: "
           "{7}\nstatus:\n"
           "  capacity:\n    nvidia.com/gpu: {3}\n    nvidia.com/mig-1g.5gb: {5}\n"
           "  allocatable:\n    nvidia.com/gpu: {4}\n    nvidia.com/mig-1g.5gb: {5}\n---\n"
           "kind: Pod\nmetadata:\n  name: p\nspec:\n  nodeName: n\n  containers:\n  - resources:\n      limits:\n      "
           "  nvidia.com/gpu: {6}\n")};
}

std::vector<Stock> inventory(const std::vector<Cluster>& clusters) {
  Filter filter;
  Notes notes;
  return take_inventory(clusters, {}, origin, filter, notes);
}

}  // namespace

TEST_CASE("billing agrees with a model that counts every second") {
  CHECK(rc::check([] {
    const std::vector<Job> jobs = any_jobs();
    const Site site;
    RC_ASSERT(exact_hours(invoice(read({sacct(jobs)}), site.terms())) == naive_hours(jobs, site));
  }));
}

TEST_CASE("order, repeats and cuts in the input change no invoice") {
  CHECK(rc::check([] {
    const std::vector<Job> jobs = any_jobs();
    const Terms terms = Site().terms();
    RC_ASSERT(as_text(invoice_table(invoice(read(scattered(jobs)), terms))) ==
              as_text(invoice_table(invoice(read({sacct(jobs)}), terms))));
  }));
}

TEST_CASE("a period cut anywhere has the same hours before rounding") {
  CHECK(rc::check([] {
    const std::vector<Cluster> clusters = read({sacct(any_jobs())});
    const Terms terms = Site().terms();
    const Instant cut = period.start + any(0, 8000);
    std::vector<InvoiceLine> both = invoice(clusters, terms, {period.start, cut});
    std::ranges::move(invoice(clusters, terms, {cut, period.end}), std::back_inserter(both));
    RC_ASSERT(exact_hours(both) == exact_hours(invoice(clusters, terms)));
  }));
}

TEST_CASE("the ledger and the files give one invoice") {
  const auto path = std::filesystem::temp_directory_path() / fmt::format("gpuacct-properties-{}.db", getpid());
  CHECK(rc::check([&] {
    const std::vector<Job> jobs = any_jobs();
    const Terms terms = Site().terms();
    std::filesystem::remove(path);
    Ledger ledger(path, Ledger::Missing::create);
    const Transaction unsaved(ledger, Transaction::Kind::write);
    Notes notes;
    for (const std::string& file : scattered(jobs))
      Collector(ledger, terms, all_readers(), options()).collect_files(inputs_of({file}), notes);
    RC_ASSERT(as_text(invoice_table(invoice(load_history(Batches(ledger, {}), period, {}), terms))) ==
              as_text(invoice_table(invoice(read({sacct(jobs)}), terms))));
  }));
  std::filesystem::remove(path);
}

TEST_CASE("counts add up, and JSON and YAML agree") {
  CHECK(rc::check([] {
    const Dump dump = any_dump();
    const std::vector<Cluster> clusters = read({dump.json});
    for (const Stock& stock : inventory(clusters)) {
      const Counts& c = stock.counts;
      RC_ASSERT(c.gpus.value().is_whole());
      RC_ASSERT(c.gpus.value() == c.allocated.value() + c.free.value() + c.unavailable.value());
      RC_ASSERT(std::min({c.allocated, c.unavailable, c.free_whole}).value() >= 0);
      RC_ASSERT(c.free_whole.value() <= c.free.value());
    }
    RC_ASSERT(as_text(inventory_table(inventory(read({dump.yaml})))) == as_text(inventory_table(inventory(clusters))));
  }));
}

TEST_CASE("a compressed hostlist expands to the same names") {
  CHECK(rc::check([] {
    std::set<std::string> names;
    for (int count = any(1, 40); count > 0; --count) {
      names.insert(fmt::format("r{}n{:0{}}{}", any(0, 1), any(95, 104) % any(12, 200), any(1, 3),
                               any(0, 5) == 0 ? "-ib.example.org" : ""));
    }
    const std::vector<std::string> expanded = expand_hostlist(compress_hostlist({names.begin(), names.end()}));
    RC_ASSERT(expanded.size() == names.size());
    RC_ASSERT(std::set(expanded.begin(), expanded.end()) == names);
  }));
}

}  // namespace gpuacct
