#include "gpuacct/reports/init.h"
#include <algorithm>
#include <filesystem>

#include "app/inputs.h"
#include "app/options.h"
#include "gpuacct/system/files.h"

namespace gpuacct::cmd {
namespace {

[[noreturn]] void refuse_to_replace(const std::string& path) {
  fail("{}: it exists, and init never overwrites; name a new file with --output-file, or - to print it", path);
}

AskedPlatforms platforms_asked(const Context& context) {
  AskedPlatforms asked;
  for (const Source& source : context.asked) {
    if (source.only_metrics || std::ranges::count(context.config.sources, source.name, &Source::name) > 0) continue;
    auto& keys = asked[source.platform];
    for (const auto& [key, values] : source.settings)
      keys[key] = key == "kubeconfig" ? std::filesystem::absolute(values.front()).string() : values.front();
  }
  return asked;
}

ExitCode run_init(Context& context) {
  // A new file in the usual place would hide the one in /etc, or be hidden by the one that is named.
  if (const std::string in_use = find_config(context.args); !in_use.empty() && !context.args.has("output-file"))
    refuse_to_replace(in_use);
  const std::string path = context.args.text("output-file").value_or(user_config_path());
  const std::vector<Cluster> clusters = read_present(context, {.main = Topic::nodes});
  const std::string text =
      starter_config(clusters, platforms_asked(context), context.now, context.filter, context.notes);
  if (path == "-") {
    context.write(text);
    return ExitCode::done;
  }
  if (!write_new_file(path, text)) refuse_to_replace(path);
  context.notes.note({"config-written", path}, "wrote {}; fill in its rates before the first invoice", path);
  return ExitCode::done;
}

}  // namespace

Command init() {
  return {
      .name = "init",
      .summary = "Write a first configuration from your nodes",
      .description =
          "Writes a commented configuration with a hostname table for the nodes in the input, and a rate for you to"
          " fill in for each GPU product. A product has no price until you do. It never overwrites a file.",
      .examples = {"gpuacct init --source slurm", "oc get nodes -o json | gpuacct init --output-file gpuacct.yaml"},
      .groups = {adding({"Output",
                         {{"output-file", "FILE", "Write here instead of ~/.config/gpuacct/config.yaml; - prints it"}}},
                        message_options()),
                 present_input_options()},
      .run = run_init};
}

}  // namespace gpuacct::cmd
