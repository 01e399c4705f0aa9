#include <algorithm>
#include <utility>

#include "gpuacct/base/text.h"
#include "lines.h"
#include "outputs.h"
#include "records.h"

namespace gpuacct::slurm {
namespace {

/// The `Key=value` pairs of one record, in order.
class Fields {
 public:
  std::vector<std::pair<std::string_view, std::string_view>> pairs;

  /// The first occurrence wins, since free text further on may hold anything.
  [[nodiscard]] std::optional<std::string_view> find(std::string_view key) const {
    const auto found = std::ranges::find(pairs, key, &decltype(pairs)::value_type::first);
    return found == pairs.end() ? std::nullopt : std::optional(found->second);
  }
  std::string_view operator[](std::string_view key) const { return find(key).value_or(""); }

  void add_line(std::string_view line) {
    for (line = trim(line); !line.empty(); line = trim(line)) {
      const std::string_view word = before(line, " ");
      const std::string_view key = before(word, "=");
      const std::size_t end = key.size() < word.size() ? end_of_value(key, line, word.size()) : word.size();
      if (key.size() < word.size()) pairs.emplace_back(key, line.substr(key.size() + 1, end - key.size() - 1));
      line.remove_prefix(end);
    }
  }

 private:
  /// Free text runs to the end of its line. In the one-line form it runs to the key that is known to follow.
  [[nodiscard]] std::size_t end_of_value(std::string_view key, std::string_view line, std::size_t word) const {
    const bool is_node = !pairs.empty() && pairs.front().first == "NodeName";
    std::size_t end = word;
    if (key == "JobName") {
      end = line.substr(0, line.find(" MCS_label=")).rfind(" UserId=");
      if (!contains(line, " GroupId=") || !contains(line, " JobState=")) end = std::string::npos;
    } else if (key == "OS") {
      end = line.find(" RealMemory=");
    } else if (is_node && (key == "Reason" || key == "Comment" || key == "Extra")) {
      end = std::string::npos;
    } else if (key == "Command" || key == "WorkDir" || key == "Comment" || key == "AdminComment" ||
               key == "SubmitLine") {
      end = line.find(key == "Command" ? " WorkDir=" : " StdErr=");
    }
    return std::min(end, line.size());
  }
};

/// `power supply failed [root@2025-03-31T18:00:11]` without its signature.
std::string_view reason_of(std::string_view text) {
  for (std::size_t at = text.find(" ["); at != std::string::npos; at = text.find(" [", at + 1)) {
    if (contains(before(text.substr(at), "]"), "@")) return text.substr(0, at);
  }
  return text;
}

void add_node(const Fields& fields, bool is_live, Records& records) {
  NodeRecord record =
      make_node({.name = fields["NodeName"],
                 .state = std::string(fields["State"]),
                 .gres = fields["Gres"],
                 .gres_used = fields.find("GresUsed"),
                 .tres = fields["CfgTRES"],
                 .tres_used = fields.find("AllocTRES"),
                 .partitions = std::string(fields["Partitions"]),
                 .reason = reason_of(fields["Reason"]),
                 .features = std::string(fields.find("ActiveFeatures").value_or(fields["Features"])),
                 .comment = fields.find("Comment").value_or(after(fields["Reason"], " Comment=")),
                 .cpus = to_integer(fields.find("CPUEfctv").value_or(fields["CPUTot"])),
                 .cpus_used = to_integer(fields["CPUAlloc"]),
                 .memory = usable_memory(to_integer(fields["RealMemory"]), to_integer(fields["MemSpecLimit"])),
                 .memory_used = to_integer(fields["AllocMem"])});
  record.is_live = is_live;
  records.add_node(std::move(record));
}

void add_job(const Fields& fields, Records& records) {
  JobText job{.id = std::string(fields["JobId"]),
              .user = fields["UserId"],
              .account = fields["Account"] == "(null)" ? "" : fields["Account"],
              .state = std::string(fields["JobState"]),
              .nodes = fields["NodeList"],
              .submitted = fields["SubmitTime"],
              .tres = fields.find("AllocTRES").value_or(fields["TRES"]),
              .job_gres = fields["JOB_GRES"],
              .per_node = fields["TresPerNode"],
              .per_job = fields["TresPerJob"],
              .per_task = fields["TresPerTask"],
              .tasks = to_integer(fields["NumTasks"]).value_or(0),
              .requested = fields["ReqTRES"],
              .partition = fields["Partition"],
              .qos = fields["QOS"],
              .reason = fields["Reason"],
              .started = fields["StartTime"],
              .ended = fields["EndTime"],
              .has_time_limit = fields["TimeLimit"] != "UNLIMITED",
              .ran = fields["RunTime"],
              .comment = fields["Comment"],
              .can_requeue = fields["Requeue"] == "1" && to_integer(fields["BatchFlag"]) > 0,
              .name = fields["JobName"]};
  if (const std::string_view task = fields["ArrayTaskId"]; !task.empty()) {
    job.id = array_id(fields["ArrayJobId"], task);
  } else if (fields.find("HetJobOffset")) {
    job.id = fmt::format("{}+{}", fields["HetJobId"], fields["HetJobOffset"]);
  }
  std::string_view nodes;
  for (const auto& [key, value] : fields.pairs) {
    if (key == "Nodes") nodes = value;
    if (key == "GRES" && !nodes.empty()) job.gres_by_nodes.emplace_back(std::exchange(nodes, ""), value);
  }
  records.topics.mark(Topic::holdings);
  records.add_job(make_job(job));
}

/// A record that is cut off lacks its state, or keys that the record before it had. One that ends the file without a
/// line end, or is on several lines, is held to the keys that every release of Slurm prints.
void check_whole(const TextFile& file, std::string_view text, const Fields& fields, const Fields& previous) {
  const bool is_node = fields.pairs.front().first == "NodeName";
  const auto lost = [&](std::string_view key) { return !fields.find(key) && previous.find(key); };
  const bool stops_at_tres = fields.pairs.back().first.ends_with("TRES") && !previous.pairs.empty() &&
                             !previous.pairs.back().first.ends_with("TRES");
  const bool is_open = file.ends_at(text);
  const bool is_past_usual = is_node
                                 ? fields.find("AllocTRES") && !(is_open && fields.pairs.back().first == "AllocTRES")
                                 : fields.find("MinCPUsNode").has_value();
  const bool lacks_usual = (is_open || contains(text, "\n ")) && !is_past_usual;
  const bool stops_in_key = is_open && !contains(text.substr(text.rfind('\n') + 1), "=");
  if (fields[is_node ? "State" : "JobState"].empty() || stops_at_tres || lacks_usual || stops_in_key ||
      lost("AllocTRES") || lost("TRES") || lost("MinCPUsNode")) {
    fail("the record of {} {} is cut off; save '{}' again, whole", is_node ? "node" : "job",
         quote(fields.pairs.front().second), is_node ? nodes_command : jobs_command);
  }
}

/// A record whose first line is damaged is taken for a part of the one above, and would be passed over.
void check_single(const Fields& fields) {
  const bool is_node = fields.pairs.front().first == "NodeName";
  const auto count = [&](std::string_view key) {
    return std::ranges::count(fields.pairs, key, &decltype(fields.pairs)::value_type::first);
  };
  if (is_node ? count("Gres") < 2 && count("CfgTRES") < 2 : count("JobState") < 2) return;
  fail("another record runs into that of {} {}; save '{}' again, unedited", is_node ? "node" : "job",
       quote(fields.pairs.front().second), is_node ? nodes_command : jobs_command);
}

std::string_view take_record(std::string_view& text) {
  const char* const start = text.data();
  do {
    take_line(text);
  } while (!text.empty() && !begins_record(text));
  return {start, text.data()};
}

}  // namespace

bool read_scontrol(const TextFile& file, std::string_view text, Intake& intake) {
  if (text.starts_with("No jobs in the system")) {
    intake.draft<Records>().topics.mark(Topic::holdings);
    return true;
  }
  if (!begins_record(text)) return false;
  auto& records = intake.draft<Records>();
  Fields previous;
  while (!text.empty()) {
    // Noise is looked for only between records, since a job's free text may hold any line.
    const std::string_view record = without_noise(file, take_record(text));
    Fields fields;
    for (std::string_view rest = record; !rest.empty();) fields.add_line(take_line(rest));
    const std::string_view kind = fields.pairs.front().first;
    if (!previous.pairs.empty() && previous.pairs.front().first != kind) previous = {};
    try {
      check_whole(file, record, fields, previous);
      check_single(fields);
      kind == "NodeName" ? add_node(fields, intake.options().asked.has_value(), records) : add_job(fields, records);
    } catch (const Error& error) {
      throw error.at_line(file.line_of(record));
    }
    previous = std::move(fields);
  }
  return true;
}

}  // namespace gpuacct::slurm
