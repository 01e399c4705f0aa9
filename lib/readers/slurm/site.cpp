#include "site.h"

#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/readers/fetch.h"

namespace gpuacct::slurm {
namespace {

/// The value of a line `Key   = value`.
std::string_view setting(std::string_view text, std::string_view key) {
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    if (trim(before(line, "=")) == key) return trim(after(line, "="));
  }
  return {};
}

/// `+0530`.
Seconds parse_offset(std::string_view text) {
  const std::int64_t digits = text.size() == 5 ? to_integer(text.substr(1)).value_or(0) : 0;
  return (text.starts_with('-') ? -1 : 1) * (digits / 100 * hour + digits % 100 * minute);
}

/// slurmdbd counts `12 months` back from the start of the present month, and days and hours likewise.
Instant kept_from(std::string_view purge, const Site& site) {
  const std::int64_t count = to_integer(before(purge, " ")).value_or(-1);
  if (count < 0 || count > UINT16_MAX || site.now == distant_future) return distant_past;
  const Instant local = site.now + site.utc_offset;
  if (!contains(purge, "month")) {
    const Seconds unit = contains(purge, "day") ? day : hour;
    return Instant{(local.epoch / unit - count) * unit} - site.utc_offset;
  }
  const TimeZone utc;
  Instant first = utc.month_of(local).start;
  for (std::int64_t month = 0; month < count && first.epoch > 0; ++month) first = utc.month_of(first - 1).start;
  return first - site.utc_offset;
}

/// Only root, SlurmUser and operators may list the database's problems, and PrivateData hides nothing from just those
/// users.
bool is_operator(const Source& source) {
  return try_command(source, {"sacctmgr", "-nP", "show", "problems", "Accounts=root", "Users=root"}).has_value();
}

}  // namespace

const std::vector<std::string>& usual_environment() {
  static const std::vector<std::string> all{"TZ=UTC", "SLURM_TIME_FORMAT=%s", "SCONTROL_LOCAL=1", "SLURM_BITSTR_LEN=0"};
  return all;
}

std::string time_argument(Instant at) { return TimeZone().format(at, "%Y-%m-%dT%H:%M:%S"); }

std::vector<std::string> for_cluster(const Source& source, std::vector<std::string> command) {
  const std::string cluster = source.setting("cluster");
  if (cluster.empty()) return command;
  if (command.front() == "sacctmgr") {
    if (std::ranges::count(command, "reservation") > 0) command.push_back("Clusters=" + cluster);
    return command;
  }
  std::erase(command, "--local");
  command.insert(command.begin() + 1, "--clusters=" + cluster);
  return command;
}

std::optional<std::string> try_command(const Source& source, std::vector<std::string> command,
                                       const std::vector<std::string>& environment) {
  try {
    const std::string program = command.front();
    return output_of(program, run_on(source, for_cluster(source, std::move(command)), environment));
  } catch (const Error&) {
    return std::nullopt;
  }
}

Site ask_site(const Source& source) {
  // In the site's own zone, since that is where slurmdbd's hours and months begin.
  const std::string text =
      try_command(source, {"sacctmgr", "show", "config"}, {"SLURM_TIME_FORMAT=%s %z"}).value_or("");
  Site site;
  const auto made = words(before(after(text, "Configuration data as of "), "\n"));
  if (const auto epoch = made.size() == 2 ? to_integer(made[0]) : std::nullopt;
      epoch && *epoch > 0 && *epoch < distant_future.epoch) {
    site.now = {*epoch};
    site.utc_offset = parse_offset(made[1]);
  }
  const std::string_view controller = before(text, "SlurmDBD configuration:");
  const std::string_view database = after(text, "SlurmDBD configuration:");
  site.jobs_kept_from = kept_from(setting(database, "PurgeJobAfter"), site);
  site.usage_kept_from = kept_from(setting(database, "PurgeUsageAfter"), site);
  const bool hides_jobs = contains(setting(database, "PrivateData"), "job");
  const bool hides_queue = contains(setting(controller, "PrivateData"), "job");
  const bool hides_usage =
      contains(setting(database, "PrivateData"), "usage") || contains(setting(database, "PrivateData"), "user");
  if ((hides_jobs || hides_queue || hides_usage) && !is_operator(source)) {
    site.hides_jobs = hides_jobs;
    site.hides_queue = hides_queue;
    site.hides_usage = hides_usage;
  }
  return site;
}

IntervalSet ask_reserved_time(const Source& source, Interval period) {
  const std::string text =
      try_command(source, {"sacctmgr", "-nP", "show", "reservation", "Start=" + time_argument(period.start),
                           "End=" + time_argument(period.end), "format=TimeStart,TimeEnd,TRES"})
          .value_or("");
  IntervalSet time;
  for (const std::string_view line : split(text, '\n')) {
    const auto cells = split(line, '|');
    if (cells.size() != 3 || !contains(cells[2], "gres/")) continue;
    time.add({{to_integer(cells[0]).value_or(period.start.epoch)}, {to_integer(cells[1]).value_or(period.end.epoch)}});
  }
  return time;
}

}  // namespace gpuacct::slurm
