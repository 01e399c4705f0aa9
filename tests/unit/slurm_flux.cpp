#include "gpuacct/base/text.h"
#include "gpuacct/readers/read.h"
#include "testing.h"

namespace gpuacct {
namespace {

std::string node(std::string_view name, int used, std::string_view state = "MIXED") {
  return fmt::format("NodeName={} Gres=gpu:4 GresUsed=gpu:{} State={} CfgTRES=gres/gpu=4 AllocTRES= CapWatts=n/a\n",
                     name, used, state);
}

/// In a list that is made at 1759280400.
std::string job(int id, std::string_view host, std::string_view state, Seconds started_ago, Seconds ended_ago = 0) {
  constexpr Seconds listed = 1759280400;
  return fmt::format(
      "JobId={} Account=lab JobState={} RunTime={} StartTime={} EndTime={} NodeList={} TRES=gres/gpu=1 MinCPUsNode=1\n",
      id, state, started_ago - ended_ago, listed - started_ago, listed - ended_ago, host);
}

std::string nodes_in_flux(const std::vector<std::string>& texts, bool is_live) {
  std::vector<Input> inputs;
  inputs.reserve(texts.size());
  for (const std::string& text : texts) {
    const auto live = is_live ? std::make_shared<Input::Live>() : nullptr;
    inputs.push_back({.name = "input", .open = [text](Inflow&) { return TextFile::from_bytes(text); }, .live = live});
  }
  Notes notes;
  const std::vector<ClusterInput> clusters = read_inputs(inputs, all_readers(), {.now = {1759280400}}, notes);
  REQUIRE(clusters.size() == 1);
  CHECK_FALSE(clusters.front().cluster.topics.notes(Topic::nodes).is_incomplete());
  std::vector<std::string> names;
  for (const Node& each : clusters.front().cluster.snapshot.nodes) {
    if (each.in_flux) names.push_back(each.name.str());
  }
  return join(names, " ");
}

TEST_CASE("a Slurm node is in flux only if a job came or went there at about the time of the list") {
  const std::string nodes =
      node("a", 1) + node("b", 1) + node("c", 1) + node("d", 1) + node("e", 1) + node("f", 1, "MIXED+COMPLETING");
  const std::string jobs = job(1, "a", "RUNNING", hour) + job(2, "b", "RUNNING", 5) +
                           job(3, "c", "COMPLETED", hour, 5) + job(4, "d", "COMPLETED", hour, 4 * minute) +
                           job(5, "e", "COMPLETING", hour);
  CHECK(nodes_in_flux({nodes, jobs}, false) == "b c e f");
}

TEST_CASE("a Slurm node whose use differs between a live source's two looks is in flux") {
  const std::string jobs = job(1, "a", "RUNNING", hour) + job(2, "b", "RUNNING", hour);
  CHECK(nodes_in_flux({node("a", 1) + node("b", 2), jobs, node("a", 1) + node("b", 1)}, true) == "b");
}

}  // namespace
}  // namespace gpuacct
