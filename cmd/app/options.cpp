#include "app/options.h"

#include <algorithm>

#include "gpuacct/output/render.h"

namespace gpuacct::cmd {
namespace {

constexpr auto list = Option::Takes::list;

}  // namespace

Option split_option() {
  return {"split-by", "LABEL",
          "Split each project's lines by this label of its pods; the word user splits them by user"};
}

OptionGroup period_options() {
  return {"Period",
          {{"month", "MONTH", "The month, as 2025-10, last or current"},
           {.name = "from",
            .value = "DATE",
            .help = "The start: a date or time, today, yesterday, or a time ago such as 7d. A time without an offset "
                    "is in the configured time zone",
            .other_name = "since"},
           {"until", "DATE", "The end, which is not included; by default now"}}};
}

Option project_option(std::string_view help, Option::Takes takes) {
  return {.name = "project", .value = "NAME", .help = help, .takes = takes, .letter = 'n', .other_name = "namespace"};
}

Option user_option() { return {"user", "NAME", "Only the work of these users", {}, list}; }

Option partition_option() { return {"partition", "NAME", "Only these Slurm partitions", {}, list}; }

OptionGroup filter_options() {
  return {"Filters",
          {{"cluster", "NAME", "Only these clusters", {}, list},
           project_option("Only these projects", list),
           {.name = "all-namespaces", .help = "Every project, as without --project", .letter = 'A'},
           {"product",
            "NAME",
            "Only these products: A100 matches every kind of A100, and unknown the unidentified GPUs",
            {},
            list},
           {"node", "HOSTS", "Only these nodes, as wrk-[91-101] or wrk-*", {}, Option::Takes::repeated}}};
}

OptionGroup filters_with_labels(std::string_view help) {
  return adding(filter_options(), {{"selector", "LABELS", help, {}, Option::Takes::one, 'l'}});
}

OptionGroup filters_named(const std::vector<std::string_view>& names) {
  OptionGroup group = filter_options();
  std::erase_if(group.options, [&](const Option& option) {
    return std::ranges::count(names, option.name == "all-namespaces" ? "project" : option.name) == 0;
  });
  return group;
}

OptionGroup output_options(std::string_view usual, std::string_view other_format) {
  std::vector<std::string> formats = format_names();
  if (!other_format.empty()) formats.emplace_back(other_format);
  return adding({"Output",
                 {{"output", "FORMAT", usual, formats, Option::Takes::one, 'o'},
                  {"columns", "NAMES", "Only these columns, in this order", {}, list},
                  {"sort", "NAMES", "Sort by these columns; -NAME puts the largest first", {}, list},
                  {"no-headers", "", "Leave out the headings and the totals"},
                  {"output-file", "FILE", "Write to this file; a run that fails leaves the file as it was"}}},
                message_options());
}

std::vector<Option> message_options() {
  return {{"quiet", "", "Leave out the notes, but not the warnings", {}, Option::Takes::one, 'q'},
          {"allow-incomplete", "", "Exit 0, not 3, when the result is incomplete"}};
}

OptionGroup input_options() {
  return {
      "Input",
      {{"source",
        "NAME",
        "Ask a live cluster: a configured source by its name, all, or a platform such as kubernetes or slurm",
        {},
        list},
       {"context", "NAME", "Ask the Kubernetes cluster of this context"},
       {"kubeconfig", "FILE", "Ask the Kubernetes cluster of this file's current context, or of --context"},
       {"prometheus", "URL", "Ask this Prometheus, Thanos or VictoriaMetrics for the history of a Kubernetes cluster"},
       {"token-file", "FILE", "The file with the bearer token for --prometheus"},
       {"ca-file", "FILE", "The CA certificate to trust for --prometheus"},
       {"ledger", "FILE", "The ledger; by default the configured one, or $XDG_DATA_HOME/gpuacct/ledger.db"},
       {"config", "FILE",
        "The configuration; by default $GPUACCT_CONFIG, ~/.config/gpuacct/config.yaml or /etc/gpuacct/config.yaml"},
       {"hosts-file", "FILE", "The hostname table, instead of the configuration's"},
       {"rates-file", "FILE", "The rates, instead of the configuration's"},
       {"outages-file", "FILE", "The outages, instead of the configuration's"},
       {"projects-file", "FILE", "The projects, instead of the configuration's"},
       {"input-timezone", "ZONE",
        "The time zone of input times without one, such as Slurm's; by default input_timezone, or this machine's"},
       {"step", "DURATION", "The time between Prometheus samples, such as 15m"},
       {"now", "TIME", "Run as if it were this time now, to repeat an earlier result"},
       {"threads", "N", "Use this many threads; by default one for each core, up to 8"}}};
}

OptionGroup present_input_options() { return hiding({"ledger", "step"}, input_options()); }

const std::vector<std::string_view>& source_option_names() {
  static const std::vector<std::string_view> names{"source", "context", "kubeconfig", "prometheus"};
  return names;
}

OptionGroup config_options() {
  return hiding({"ledger", "input-timezone"},
                without({"token-file", "ca-file", "step", "threads"}, without(source_option_names(), input_options())));
}

OptionGroup hiding(const std::vector<std::string_view>& names, OptionGroup group) {
  for (Option& option : group.options) option.hidden = option.hidden || std::ranges::count(names, option.name) > 0;
  return group;
}

OptionGroup without(const std::vector<std::string_view>& names, OptionGroup group) {
  std::erase_if(group.options, [&](const Option& option) { return std::ranges::count(names, option.name) > 0; });
  return group;
}

OptionGroup adding(OptionGroup group, const std::vector<Option>& more) {
  group.options.insert(group.options.end(), more.begin(), more.end());
  return group;
}

std::vector<OptionGroup> with_common_options(std::vector<OptionGroup> own) {
  own.insert(own.end(), {filter_options(), output_options(), input_options()});
  return own;
}

}  // namespace gpuacct::cmd
