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

/// `kind` is `instance` or `reservation`.
std::string list_in_zones(const Source& source, std::string_view kind, const std::string& project) {
  Outcome outcome = run_on(source, command_for(fmt::format("gcloud compute {}s list", kind), project), environment());
  // gcloud lists only the zones that answered, and still exits 0.
  if (contains(outcome.errors, "Some requests did not succeed"))
    fail("gcloud's list is incomplete: {}", outcome.complaint());
  const std::string list = output_of("gcloud", std::move(outcome));
  // An empty list does not say what it is a list of, so it is given a kind.
  return trim(list) == "[]" ? fmt::format(R"({{"kind": "compute#{}List"}})", kind) : list;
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
      fetch.add([&source, project](Notes&) { return list_in_zones(source, "instance", project); });
    if (fetch.wants(Topic::nodes))
      fetch.add([&source, project](Notes&) { return list_in_zones(source, "reservation", project); });
  }
}

}  // namespace gpuacct::gcloud
