#include "gpuacct/reports/hosts.h"

#include "columns.h"
#include "gpuacct/output/render.h"

namespace gpuacct {
namespace {

using namespace columns;

Cell profile_of(const HostEntry& entry) {
  const Cut& cut = entry.cut;
  if (!cut.mig.empty()) return cut.mig;
  return cut.sharing == Sharing::none || (cut.sharing == Sharing::replica && cut.sharers > 0) ? Cell()
                                                                                              : Cell(cut.profile());
}

std::vector<Field<HostEntry>> entry_fields() {
  using Entry = HostEntry;
  return {
      {{"match", Kind::text, "A hostlist or a glob"}, [](const Entry& e) -> Cell { return e.match; }},
      {{"product", Kind::text, "The card"}, [](const Entry& e) -> Cell { return e.product.name; }},
      {{"gpus", Kind::number, "Cards in each host", Shown::optional}, [](const Entry& e) -> Cell { return e.gpus; }},
      {{"machine", Kind::text, "The server model", Shown::optional}, [](const Entry& e) -> Cell { return e.machine; }},
      {profile, profile_of},
      {{"replicas", Kind::number, "The units that each card or slice is shared as", Shown::optional},
       [](const Entry& e) { return e.cut.sharers > 1 ? Cell(e.cut.sharers) : Cell(); }},
      {cluster, [](const Entry& e) -> Cell { return e.cluster; }}};
}

}  // namespace

Table hosts_table(const std::vector<HostEntry>& entries) {
  std::vector<Field<HostEntry>> fields = entry_fields();
  fields.insert(fields.end(),
                {{{"from", Kind::time, "When the entry begins to apply", Shown::optional},
                  [](const HostEntry& e) { return e.when.start == distant_past ? Cell() : Cell(e.when.start); }},
                 {{"until", Kind::time, "When it ends; that instant is not included", Shown::optional},
                  [](const HostEntry& e) { return e.when.end == distant_future ? Cell() : Cell(e.when.end); }},
                 {{"origin", Kind::text, "The file and line"}, [](const HostEntry& e) -> Cell { return e.origin; }}});
  return tabulate(fields, entries);
}

Table matches_table(const std::vector<HostMatch>& matches) {
  std::vector<HostEntry> entries;
  entries.reserve(matches.size());
  for (const HostMatch& match : matches) entries.push_back(match.entry != nullptr ? *match.entry : HostEntry());
  Table table = hosts_table(entries);
  table.columns.insert(table.columns.begin(), {{"node", Kind::text, "The host asked about"},
                                               {"applies", Kind::flag, "True if the entry holds for it at that time"}});
  table.columns.push_back({"reason", Kind::text, "Why it applies, or does not"});
  for (std::size_t index = 0; index < matches.size(); ++index) {
    std::vector<Cell>& row = table.rows[index];
    row.insert(row.begin(), {matches[index].host, matches[index].applies});
    row.emplace_back(matches[index].reason);
  }
  return table;
}

Table learned_table(const std::vector<HostEntry>& entries) { return tabulate(entry_fields(), entries); }

std::string learned_yaml(const std::vector<HostEntry>& entries) { return yaml_list("hosts", learned_table(entries)); }

}  // namespace gpuacct
