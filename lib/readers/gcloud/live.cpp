#include "live.h"

#include "gpuacct/base/text.h"

namespace gpuacct::gcloud {

void fetch_projects(Fetch& fetch) {
  const Source& source = fetch.source;
  if (source.platform != Platform::gcloud) return;
  for (const std::string& project :
       source.settings.contains("project") ? source.settings.at("project") : std::vector<std::string>(1)) {
    const auto add = [&](std::string_view command) {
      const auto fixed = words(command);
      std::vector<std::string> all(fixed.begin(), fixed.end());
      all.emplace_back("--format=json");
      if (!project.empty()) all.push_back("--project=" + project);
      fetch.add_command(all, {"CLOUDSDK_CORE_DISABLE_PROMPTS=1"});
    };
    if (fetch.wants(Topic::quotas)) {
      add("gcloud compute project-info describe");
      add("gcloud compute regions list");
    }
  }
}

}  // namespace gpuacct::gcloud
