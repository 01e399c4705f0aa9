#include "app/answers.h"

#include <algorithm>

#include "app/findings.h"
#include "app/inputs.h"
#include "gpuacct/base/text.h"
#include "gpuacct/books/preparation.h"
#include "gpuacct/system/file_stamp.h"

namespace gpuacct::cmd {
namespace {

const std::vector<Topic>& polled_topics() {
  static const std::vector<Topic> topics{Topic::nodes, Topic::holdings, Topic::quotas, Topic::owners};
  return topics;
}

void require_complete(const Notes& notes) {
  if (notes.is_incomplete()) fail("{}", notes.why_incomplete());
}

void finish_answer(Context& context, Answer& answer) {
  refuse_namesakes(answer.clusters);
  apply_site_tables(context.config, answer.clusters, polled_topics(), {context.now, context.now + 1}, context.notes);
  answer.partial = answer.partial || context.notes.is_incomplete();
  answer.notes = std::move(context.notes);
}

/// Such a file is about to be renamed, and may be only half written.
bool is_temporary(const Input& input) {
  const std::string_view name = std::string_view(input.name).substr(input.name.rfind('/') + 1);
  return input.in_folder &&
         (name.starts_with("tmp.") || name.ends_with(".tmp") || name.ends_with(".new") || name.ends_with(".part"));
}

/// The Kubernetes reader counts an empty list as a list of every kind. Clear its topics, so that it cannot replace the
/// file of nodes.
void mark_empty_lists(Answer& answer) {
  for (const Cluster& cluster : answer.clusters) {
    for (const Notes::Entry& note : cluster.topics.notes(Topic::holdings).entries()) {
      if (note.code == "empty-input" && answer.files.written.contains(note.subject))
        answer.files.given[cluster.name][note.subject] = {};
    }
  }
}

Answer failed_answer(Instant at, std::string_view fault) {
  Answer answer;
  answer.at = at;
  answer.fault = fault;
  return answer;
}

}  // namespace

void refuse_namesakes(const std::vector<Cluster>& clusters) {
  for (const Cluster& cluster : clusters) {
    if (std::ranges::count(clusters, cluster.name, &Cluster::name) > 1)
      fail("two inputs give the cluster {}; keep one, or name each as CLUSTER=PATH", quote(cluster.name.str()));
  }
}

std::string why_partial(const Cluster& cluster) {
  Notes notes;
  for (const Topic topic : {Topic::nodes, Topic::holdings}) notes.add(cluster.topics.notes(topic));
  return notes.is_incomplete() ? notes.why_incomplete() : "";
}

Answer ask_source(Context context, const Source& source) try {
  Answer answer;
  answer.at = context.now;
  answer.clusters = read_all(context, {}, {source}, {.topics = polled_topics()});
  // Perhaps only the quotas may not be listed. The counts do not need them, so ask again for nodes and workloads alone.
  answer.partial = context.notes.is_incomplete();
  if (answer.partial) {
    const Notes first = std::exchange(context.notes, {});
    answer.clusters = read_all(context, {}, {source}, {.topics = {Topic::nodes, Topic::holdings}});
    require_complete(context.notes);
    context.notes.warn({"findings-may-be-missing", source.label()}, "some findings may be missing: {}",
                       first.why_incomplete());
  }
  for (const Cluster& cluster : answer.clusters) {
    if (const std::string why = why_partial(cluster); !why.empty()) fail("{}", why);
  }
  if (std::ranges::none_of(answer.clusters, [](const Cluster& cluster) { return cluster.topics.has(Topic::nodes); }))
    fail("there are no nodes in it; give {}", commands_for(Topic::nodes));
  finish_answer(context, answer);
  return answer;
} catch (const Error& error) {
  std::string_view fault = error.what();
  strip_prefix(fault, "source " + source.label() + ": ");
  return failed_answer(context.now, fault);
}

Answer ask_files(Context context, const std::vector<std::string>& paths, PipedText& piped) try {
  Answer answer;
  answer.at = context.now;
  std::vector<Input> inputs = inputs_at(context, paths);
  if (!std::ranges::all_of(inputs, is_temporary)) std::erase_if(inputs, is_temporary);
  for (Input& input : inputs) {
    if (input.name != standard_input) {
      const auto stamp = stamp_of_file(input.name);
      answer.files.written[input.name] = stamp ? std::min(stamp->written, answer.at) : answer.at;
      continue;
    }
    if (!piped.text) piped = {in_file(input.name, [] { return TextFile::open("-"); }), answer.at};
    input.open = [&piped](Inflow&) { return piped.text; };
    answer.files.written[input.name] = piped.read_at;
  }
  ReadOptions options = read_options(context);
  options.assumed_period = Interval();
  options.on_given = [&](const std::string& file, Symbol cluster, Topic topic) {
    answer.files.given[cluster][file].insert(topic);
  };
  answer.clusters = read_files(context, inputs, options, context.notes);
  require_complete(context.notes);
  mark_empty_lists(answer);
  finish_answer(context, answer);
  return answer;
} catch (const Error& error) {
  return failed_answer(context.now, error.what());
}

IdleAnswer ask_for_idle(Context context, const Source& source) {
  IdleAnswer answer;
  try {
    const CheckOptions options = check_options(context);
    const std::vector<Topic> topics{Topic::nodes, Topic::holdings, Topic::owners, Topic::readings};
    std::vector<Cluster> clusters = read_all(context, {}, {source}, {topics, readings_needed(options)});
    apply_site_tables(context.config, clusters, topics, {context.now, context.now + 1}, context.notes);
    for (const Cluster& cluster : clusters) context.notes.add(cluster.topics.notes(Topic::readings));
    Notes of_checks;
    for (ClusterFinding& row : run_checks(clusters, context.terms(), options, context.filter, of_checks)) {
      if (row.finding.check.str() == "idle") answer.findings.push_back(std::move(row.finding));
    }
    for (const Notes::Entry& note : of_checks.entries()) {
      if (note.code == "stale-readings") answer.notes.add(note.level, {note.code, note.subject}, note.text);
    }
    require_complete(context.notes);
  } catch (const Error& error) {
    answer.notes.warn({"findings-may-be-missing", source.label()}, "idle GPUs may be missing from the findings: {}",
                      error.what());
  }
  return answer;
}

}  // namespace gpuacct::cmd
