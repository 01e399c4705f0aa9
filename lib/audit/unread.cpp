#include <algorithm>
#include <map>
#include <set>
#include <unordered_set>

#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"
#include "tests.h"

namespace gpuacct::audit {
namespace {

/// All sightings of one thing.
struct Sightings {
  std::set<std::string> sources;
  std::unordered_set<Symbol> nodes;
  std::set<Symbol> projects;
  std::set<std::pair<Symbol, Symbol>> places;
  IntervalSet time;
  bool all_have_nodes = true;
};

AuditRow unread_row(const Witness& thing, const Sightings& seen) {
  AuditRow row;
  row.test = AuditTest::unread;
  row.subject = thing.subject.str();
  row.ours = 0;
  row.theirs = std::ssize(seen.places);
  row.unit = "places";
  row.witness = join(seen.sources, ", ");
  row.time = seen.time;
  std::vector<std::string> hosts;
  for (const Symbol list : seen.nodes) std::ranges::move(expand_hostlist(list.str()), std::back_inserter(hosts));
  if (seen.all_have_nodes) row.nodes = Symbol(compress_hostlist(hosts));
  if (seen.projects.size() == 1) row.project = *seen.projects.begin();

  const std::string what =
      fmt::format("{} ({}{}{})", quote(row.subject), row.witness, hosts.empty() ? "" : ", on ", describe_hosts(hosts));
  if (thing.kind == Witness::Kind::accelerator) {
    row.caution = Notes::Level::note;
    row.note = what + " is an accelerator but not a GPU, so it is not counted";
    row.theirs = 0;
    return row;
  }
  row.verdict = Verdict::differs;
  row.note = !thing.advice.empty() ? what + " " + thing.advice.str()
                                   : what +
                                         " looks like a GPU that gpuacct does not know, so it is not counted; if it is "
                                         "not a GPU, list it in accepted_differences";
  return row;
}

}  // namespace

void test_unread(std::span<const Witness> witnesses, const Terms& terms, Interval period, Filter filter, Audit& rows) {
  std::map<Witness, Sightings> things;
  for (const Witness& witness : witnesses) {
    const bool matters = witness.kind == Witness::Kind::unread || witness.kind == Witness::Kind::accelerator ||
                         (witness.kind == Witness::Kind::lost_labels && !terms.split_by.empty());
    if (!matters) continue;
    if (!witness.nodes.empty() && !filter.keeps_nodes(witness.nodes)) continue;
    if (!witness.project.empty() && !filter.keeps_project(witness.project)) continue;
    Sightings& seen = things[{.kind = witness.kind, .subject = witness.subject, .advice = witness.advice}];
    seen.sources.insert(witness.source.str());
    seen.projects.insert(witness.project);
    seen.places.emplace(witness.nodes, witness.nodes.empty() ? witness.project : Symbol());
    seen.time.add(witness.when.clip(period));
    seen.all_have_nodes = seen.all_have_nodes && !witness.nodes.empty();
    if (!witness.nodes.empty()) seen.nodes.insert(witness.nodes);
  }
  for (const auto& [thing, seen] : things) rows.push_back(unread_row(thing, seen));
  if (!things.empty()) return;
  rows.push_back(
      {.test = AuditTest::unread, .ours = 0, .theirs = 0, .unit = "places", .witness = "names in the input"});
}

}  // namespace gpuacct::audit
