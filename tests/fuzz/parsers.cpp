/// libFuzzer's entry for the parser that $GPUACCT_FUZZ names. Any input may be refused with an Error; anything else
/// that goes wrong, and any broken promise below, is a finding.

#include <cstdint>
#include <map>
#include <stdexcept>

#include "../unit/list_items.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/config/config.h"
#include "gpuacct/history/reconcile.h"
#include "gpuacct/input/time_series.h"
#include "gpuacct/readers/read.h"
#include "gpuacct/reports/inventory.h"
#include "gpuacct/reports/usage.h"
#include "gpuacct/system/terminal.h"
#include "slurm/clock.h"
#include "slurm/gres.h"

namespace gpuacct {
namespace {

void require(bool promise, const char* what) {
  if (!promise) throw std::logic_error(what);
}

/// Through the readers and on to the counts, which have to add up.
void read_and_count(const std::string& text) {
  const std::vector<Input> inputs{{.name = "input", .open = [&](Inflow&) { return TextFile::from_bytes(text); }}};
  const ReadOptions options{
      .now = {2'000'000'000}, .input_zone = TimeZone::named("America/New_York"), .threads = 1, .wants_history = true};
  Notes notes;
  Filter filter;
  const std::vector<Cluster> clusters = with_history(read_inputs(inputs, all_readers(), options, notes), {}, {});
  for (const Stock& stock : take_inventory(clusters, {}, options.now, filter, notes)) {
    const Counts& c = stock.counts;
    if (!c.gpus || !c.allocated || !c.free || !c.unavailable) continue;
    require(*c.gpus == *c.allocated + *c.free + *c.unavailable && *c.free >= 0 && *c.unavailable >= 0,
            "the counts do not add up");
  }
  usage_table(add_up_usage(clusters, {}, {}, usage_grouping({}), filter, notes));
}

void read_rates(const std::string& text) {
  Notes notes;
  const auto open = [&](const std::string&) { return TextFile::from_bytes("product,rate,from,until,cpus\n" + text); };
  const Config config = load_config({.tables = {{"rates", "rates.csv"}}, .open = open}, notes);
  for (const Rate& rate : config.terms.rates.rates()) require(rate.price.per_hour >= 0, "a rate is negative");
}

void read_times(const std::string& text) {
  if (const auto stamp = parse_timestamp(text)) rfc3339(TimeZone().instant(*stamp));
  if (text.size() % 2 == 0) {
    require(slurm::parse_elapsed(text).value_or(0) >= 0, "an elapsed time is negative");
  } else {
    require(parse_duration(text) >= 0, "a duration is negative");
  }
}

void read_quantity(const std::string& text) {
  const Fraction value = parse_quantity(text).rounded(9);
  require(Fraction::parse(value.decimal(9)).value_or(value) == value, "a number does not read back");
  parse_count(text);
}

void read_config(const std::string& text) {
  Notes notes;
  load_config({.path = "config", .open = [&](const std::string&) { return TextFile::from_bytes(text); }}, notes);
}

/// Labels that stand second take a series past the short cut, to the JSON parser.
void read_series(const std::string& text) {
  const auto runs_after = [&](const std::string& start) -> std::optional<std::string> {
    std::string runs;
    try {
      with_time_series(TextFile::from_bytes(start + "\"values\":" + text).text(), [&](const TimeSeries& series) {
        for (const SampleRun& run : series.runs)
          runs += fmt::format("{} {} {} {}\n", run.first_millis, run.stride_millis, run.count, run.value);
      });
    } catch (const Error&) {
      return std::nullopt;
    }
    return runs;
  };
  require(runs_after(R"({"metric":{},)") == runs_after(R"({"x":0,"metric":{},)"), "the short cut reads another series");
}

/// A list gives the same items whether it is read whole or cut up as it arrives, or both ways refuse it.
void read_pipe(const std::string& ending) {
  const std::string text = R"({"items":[{"a":"1"},)" + ending;
  require(items_in_parts(text, 3, 8) == items_in_whole(text), "a pipe has other items than a file");
}

using Parser = void (*)(const std::string&);

const std::map<std::string, Parser>& parsers() {
  static const std::map<std::string, Parser> all{
      {"gres", [](const std::string& text) { slurm::parse_gres(text); }},
      {"tres", [](const std::string& text) { intern(slurm::Tres::parse(text).request()); }},
      {"hostlist", [](const std::string& text) { compress_hostlist(expand_hostlist(text.substr(0, 24))); }},
      {"quantity", read_quantity},
      {"time", read_times},
      {"scontrol", [](const std::string& text) { read_and_count("NodeName=n " + text); }},
      {"sacct",
       [](const std::string& text) {
         read_and_count("JobID|Account|Start|End|Elapsed|NodeList|AllocTRES|JobName\n1|a|" + text);
       }},
      {"csv", read_rates},
      {"config", read_config},
      {"series", read_series},
      {"pipe", read_pipe},
      {"yaml", [](const std::string& text) { read_and_count("apiVersion: v1\n" + text); }},
      {"detect", read_and_count}};
  return all;
}

}  // namespace
}  // namespace gpuacct

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto parser = gpuacct::parsers().at(gpuacct::environment("GPUACCT_FUZZ").value_or("detect"));
  try {
    parser({reinterpret_cast<const char*>(data), size});
  } catch (const gpuacct::Error&) {
    return 0;
  }
  return 0;
}
