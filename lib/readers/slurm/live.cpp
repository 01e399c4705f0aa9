#include <algorithm>
#include <future>
#include <memory>
#include <set>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/model/totals.h"
#include "gpuacct/readers/fetch.h"
#include "outputs.h"
#include "runaways.h"
#include "site.h"

namespace gpuacct::slurm {
namespace {

std::vector<std::string> command_of(std::string_view fixed, const std::vector<std::string>& more = {}) {
  const auto parts = words(fixed);
  std::vector<std::string> all(parts.begin(), parts.end());
  all.insert(all.end(), more.begin(), more.end());
  return all;
}

std::string checked(const std::vector<std::string>& command, Outcome outcome) {
  std::string output = output_of(command.front(), std::move(outcome));
  if (trim(output).empty()) fail("'{}' printed nothing", join(command, " "));
  return output;
}

std::string ask(const Source& source, std::string_view fixed) {
  const std::vector<std::string> command = command_of(fixed);
  return checked(command, run_on(source, for_cluster(source, command), usual_environment()));
}

/// Work that is done once, by the first piece that needs its result.
template <typename Work>
auto once(Work work) {
  return std::async(std::launch::deferred, std::move(work)).share();
}

/// Nodes, jobs, and the nodes again: a node that differs between the two changed while the jobs were listed.
void fetch_nodes_and_jobs(Fetch& fetch) {
  const Source& source = fetch.source;
  const auto nodes = once([&source] { return ask(source, nodes_command); });
  const auto jobs = once([&source, nodes] {
    nodes.wait();
    return ask(source, "scontrol -a -d show job");
  });
  fetch.add([nodes](Notes&) { return nodes.get(); });
  fetch.add([jobs](Notes&) { return jobs.get(); });
  fetch.add([&source, nodes, jobs](Notes&) -> std::optional<std::string> {
    try {
      nodes.get();
      jobs.get();
      return ask(source, nodes_command);
    } catch (const Error&) {
      return std::nullopt;  // The first two pieces report their own failures, and this one is optional.
    }
  });
}

/// Runs sacct for the window, in narrower pieces if the site's MaxQueryTimeRange refuses it.
std::string ask_sacct(const Source& source, Interval window, bool with_steps) {
  constexpr Seconds narrowest = 10 * minute;
  // Readings are in the steps, which -X leaves out.
  const std::string columns =
      std::string(after(sacct_command, " -o ")) + (with_steps ? ",TRESUsageInMax,TRESUsageInTot" : "");
  std::string outputs;
  for (Seconds width = window.length(); !window.empty();) {
    const Interval part = window.clip({.end = window.start + width});
    const auto command =
        command_of(with_steps ? "sacct -a -D -P" : "sacct -a -X -D -P",
                   {"-S", time_argument(part.start), "-E", time_argument(part.end), "--local", "-o", columns});
    Outcome outcome = run_on(source, for_cluster(source, command), usual_environment());
    if (contains(outcome.errors, "Too wide of a date range") && width > narrowest) {
      width = (width + 1) / 2;
      continue;
    }
    outputs += checked(command, std::move(outcome));
    window.start = part.end;
  }
  return outputs;
}

void fetch_accounting(Fetch& fetch, const Site& site) {
  struct Answer {
    std::string text;
    std::set<std::string> running;
  };
  const Source& source = fetch.source;
  std::vector<std::shared_future<std::shared_ptr<Answer>>> answers;
  for (const Interval window : fetch.windows(7 * day)) {
    const auto answer = once([&source, window, with_steps = fetch.wants(Topic::readings)] {
      auto got = std::make_shared<Answer>();
      got->text = ask_sacct(source, window, with_steps);
      got->running = jobs_without_end(got->text);
      return got;
    });
    answers.push_back(answer);
    const auto get = [&source, answer, window, kept = site.jobs_kept_from](Notes& notes) {
      if (window.start < kept) {
        notes.note({"jobs-purged", source.label()},
                   "source {}: its PurgeJobAfter keeps no jobs from before {}, so that time is a gap", source.label(),
                   rfc3339(kept));
      }
      return std::move(answer.get()->text);
    };
    fetch.add(get, window.clip({.start = site.jobs_kept_from}));
  }
  // This piece has no period of its own, so its notes are stored with every window.
  fetch.add([&source, site, answers](Notes& notes) -> std::optional<std::string> {
    std::set<std::string> running;
    for (const auto& answer : answers) {
      try {
        running.insert(answer.get()->running.begin(), answer.get()->running.end());
      } catch (const Error&) {
        continue;  // The window's own piece reports the failure.
      }
    }
    if (site.hides_jobs) {
      notes.incomplete({"jobs-hidden", source.label()},
                       "source {}: its PrivateData hides other users' jobs from sacct; ask as a Slurm operator, as "
                       "after 'sacctmgr modify user NAME set AdminLevel=Operator'",
                       source.label());
    }
    if (!site.hides_queue) report_runaways(ask_for_runaways(source, running), "source " + source.label(), notes);
    return std::nullopt;
  });
}

/// One report for each day that ends in the period, so that asking again gives the very same windows.
void fetch_totals(Fetch& fetch, const Site& site) {
  // slurmdbd adds up usage by the hours of its own time zone. If those begin at half past in UTC, the days must too.
  const Seconds east = (site.utc_offset % hour + hour) % hour;
  const Interval period = fetch.question.period.clip(fetch.source.lifetime).clip({.end = site.now - totals_lag});
  if (site.hides_usage || period.empty()) return;
  const IntervalSet reserved = ask_reserved_time(fetch.source, {period.start - day, period.end});
  const std::vector<std::string> environment{fmt::format("TZ=UTC-0:{:02}", east / minute), "SLURM_TIME_FORMAT=%s"};
  for (Instant start{(period.start.epoch + east) / day * day - east}; start + day <= period.end; start = start + day) {
    const Interval window{start, start + day};
    if (start < site.usage_kept_from || start < site.jobs_kept_from || reserved.overlap(window) > 0) continue;
    const auto command =
        command_of(before(after(totals_command(Platform::slurm), " "), " Start="),
                   {"Start=" + time_argument(window.start + east), "End=" + time_argument(window.end + east),
                    "format=Cluster,Account,Login,TRESName,Used", "--local"});
    const auto get = [&source = fetch.source, command, environment](Notes&) {
      const std::optional<std::string> output = try_command(source, command, environment);
      return output && begins_sreport(*output) ? output : std::nullopt;
    };
    fetch.add(get, window);
  }
}

}  // namespace

void fetch_outputs(Fetch& fetch) {
  if (fetch.source.platform != Platform::slurm) return;
  const auto add = [&](std::string_view command) {
    fetch.add_command(for_cluster(fetch.source, command_of(command)), usual_environment());
  };
  // The nodes also name the GPUs that accounting has no type for, and show whether it tracks GPUs at all.
  const bool wants_nodes = fetch.wants(Topic::nodes) || fetch.wants(Topic::owners) || fetch.wants(Topic::history);
  if (wants_nodes && fetch.wants(Topic::holdings)) {
    fetch_nodes_and_jobs(fetch);
  } else if (wants_nodes || fetch.wants(Topic::holdings)) {
    add(wants_nodes ? nodes_command : "scontrol -a -d show job");
  }
  if (fetch.wants(Topic::quotas)) {
    add(limits_command);
    fetch.add([&source = fetch.source](Notes&) {
      const std::optional<std::string> output = try_command(source, command_of(qos_command), usual_environment());
      return output && begins_limits(before(*output, "\n")) ? output : std::nullopt;
    });
  }
  if (!fetch.wants(Topic::history) || fetch.windows(7 * day).empty()) return;
  const Site site = ask_site(fetch.source);
  fetch_accounting(fetch, site);
  fetch_totals(fetch, site);
}

}  // namespace gpuacct::slurm
