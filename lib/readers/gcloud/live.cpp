#include "live.h"

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"

namespace gpuacct::gcloud {

namespace {

std::vector<std::string> command_for(std::string_view command, const std::string& project) {
  const auto fixed = words(command);
  std::vector<std::string> all(fixed.begin(), fixed.end());
  all.emplace_back("--format=json");
  if (!project.empty()) all.push_back("--project=" + project);
  return all;
}

const std::vector<std::string>& environment() {
  static const std::vector<std::string> variables{"CLOUDSDK_CORE_DISABLE_PROMPTS=1"};
  return variables;
}

std::string list_instances(const Source& source, const std::string& project) {
  Outcome outcome = run_on(source, command_for("gcloud compute instances list", project), environment());
  // It lists the zones that answered, and exits 0.
  if (contains(outcome.errors, "Some requests did not succeed"))
    fail("gcloud gave only a part: {}", outcome.complaint());
  const std::string list = output_of("gcloud", std::move(outcome));
  return trim(list) == "[]" ? R"({"kind": "compute#instanceList"})"
                            : list;  // An empty list does not say what it is of.
}

}  // namespace

void fetch_projects(Fetch& fetch) {
  const Source& source = fetch.source;
  if (source.platform != Platform::gcloud) return;
  for (const std::string& project :
       source.settings.contains("project") ? source.settings.at("project") : std::vector<std::string>(1)) {
    const auto add = [&](std::string_view command) { fetch.add_command(command_for(command, project), environment()); };
    if (fetch.wants(Topic::quotas)) {
      add("gcloud compute project-info describe");
      add("gcloud compute regions list");
    }
    if (fetch.wants(Topic::nodes) || fetch.wants(Topic::holdings))
      fetch.add([&source, project](Notes&) { return list_instances(source, project); });
    if (fetch.wants(Topic::nodes)) add("gcloud compute reservations list");
  }
}

}  // namespace gpuacct::gcloud
