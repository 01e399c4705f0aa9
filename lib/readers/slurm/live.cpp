#include "gpuacct/base/text.h"
#include "gpuacct/readers/fetch.h"
#include "outputs.h"

namespace gpuacct::slurm {

void fetch_outputs(Fetch& fetch) {
  if (fetch.source.platform != Platform::slurm) return;
  const auto add = [&](std::string_view command, const std::vector<std::string>& more = {}, Interval asked = {}) {
    const auto fixed = words(command);
    std::vector<std::string> all(fixed.begin(), fixed.end());
    all.insert(all.end(), more.begin(), more.end());
    // Times go in as UTC and come out as epoch seconds, whatever the zone of the host that runs the command.
    fetch.add_command(all, {"TZ=UTC", "SLURM_TIME_FORMAT=%s"}, asked);
  };
  // The nodes also name the GPUs that accounting has no type for, and show whether it tracks GPUs at all.
  if (fetch.wants(Topic::nodes) || fetch.wants(Topic::owners) || fetch.wants(Topic::history)) add(nodes_command);
  if (fetch.wants(Topic::holdings)) add("scontrol -a -d show job");
  if (fetch.wants(Topic::quotas)) add(limits_command);
  if (!fetch.wants(Topic::history)) return;
  const auto time = [](Instant at) { return TimeZone().format(at, "%Y-%m-%dT%H:%M:%S"); };
  // Readings are in the steps, which -X leaves out.
  const bool steps = fetch.wants(Topic::readings);
  const std::string columns =
      replace_all(after(sacct_command, " -o "), "JobName", steps ? "TRESUsageInMax,TRESUsageInTot,JobName" : "JobName");
  for (const Interval window : fetch.windows(7 * day)) {
    add(steps ? "sacct -a -D -P" : "sacct -a -X -D -P",
        {"-S", time(window.start), "-E", time(window.end), "-o", columns}, window);
  }
}

}  // namespace gpuacct::slurm
