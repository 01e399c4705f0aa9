#include "gpuacct/reports/reclaim.h"

#include <algorithm>
#include <map>

#include "columns.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/unicode.h"
#include "gpuacct/inventory/owners.h"

namespace gpuacct {
namespace {

using namespace columns;

/// A line break in a name must not end the comment.
std::string comment(std::string_view text) { return "# " + printable(text) + "\n"; }

std::string step_for(const Reclaim& reclaim) {
  std::string text = "\n" + comment(fmt::format("{}: {}", reclaim.cluster->name.str(), reclaim.holding->project.str()));
  for (const std::string& reason : reclaim.reasons) text += comment(reason);
  for (const Stop& stop : reclaim.stops) {
    if (!stop.caveat.empty()) text += comment(stop.caveat);
    if (stop.command.empty() || printable(stop.command) != stop.command) {
      const std::string message = fmt::format("not stopped, because no command can do that safely: {} in {}",
                                              describe_owner(*reclaim.holding), reclaim.holding->project.str());
      text += fmt::format("printf '%s\\n' {} >&2; status=1\n", shell_word(printable(message)));
      continue;
    }
    text += comment(stop.undo.empty() ? "This cannot be undone." : "Undo: " + stop.undo);
    text += stop.command + " || status=1\n";
  }
  return text;
}

template <std::string Stop::* Part>
Cell joined_stops(const Reclaim& reclaim) {
  std::vector<std::string> parts;
  for (const Stop& stop : reclaim.stops) {
    if (!(stop.*Part).empty() && std::ranges::count(parts, stop.*Part) == 0) parts.push_back(stop.*Part);
  }
  return join(parts, "; ");
}

}  // namespace

std::string reclaim_script(const std::vector<Reclaim>& plan, Instant now, const std::vector<std::string>& preamble) {
  std::string script = "#!/bin/sh\n";
  if (plan.empty()) return script + comment("There is nothing to reclaim.");
  std::map<Platform, Symbol> targets;
  std::vector<std::string> names;
  for (const Reclaim& reclaim : plan) {
    const auto [target, is_new] = targets.try_emplace(reclaim.cluster->platform, reclaim.cluster->name);
    if (is_new) names.push_back(reclaim.cluster->name.str());
    if (target->second == reclaim.cluster->name) continue;
    fail("both {} and {} have leftovers, and one shell is logged in to one of them; choose with --cluster",
         quote(target->second.str()), quote(reclaim.cluster->name.str()));
  }
  script += comment(fmt::format("Stops {}, found by gpuacct at {}.", counted(plan.size(), "leftover"), rfc3339(now)));
  script += comment(fmt::format("Read it first, and run it where you are logged in to {}.", join(names, " and ")));
  script += "status=0\n";
  for (const std::string& line : preamble) script += line + "\n";
  for (const Reclaim& reclaim : plan) script += step_for(reclaim);
  return script + "\nexit \"$status\"\n";
}

Table reclaim_table(const std::vector<Reclaim>& plan) {
  return tabulate<Reclaim>(
      {{cluster, [](const Reclaim& r) -> Cell { return r.cluster->name; }},
       {platform, [](const Reclaim& r) -> Cell { return to_string(r.cluster->platform); }},
       {project, [](const Reclaim& r) -> Cell { return r.holding->project; }},
       {owner_kind, [](const Reclaim& r) -> Cell { return r.holding->owner.kind; }},
       {owner_workload, [](const Reclaim& r) -> Cell { return owner_name(*r.holding); }},
       {{"reason", Kind::text, "Why it is to be stopped", Shown::optional},
        [](const Reclaim& r) -> Cell { return join(r.reasons, "; "); }},
       {{"stop", Kind::text, "The command; null if none is safe"}, joined_stops<&Stop::command>},
       {{"undo", Kind::text, "The command that brings it back; null if there is none", Shown::wide},
        joined_stops<&Stop::undo>},
       {{"note", Kind::text, "What to know before stopping it", Shown::wide}, joined_stops<&Stop::caveat>}},
      plan);
}

}  // namespace gpuacct
