#include "gpuacct/reports/hosts.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "columns.h"
#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"
#include "gpuacct/output/render.h"
#include "gpuacct/products/stock.h"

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
      {{"replicas", Kind::number, "Units to a card or slice", Shown::optional},
       [](const Entry& e) { return e.cut.sharers > 1 ? Cell(e.cut.sharers) : Cell(); }},
      {cluster, [](const Entry& e) -> Cell { return e.cluster; }}};
}

HostMatch judge(const std::string& host, const HostEntry& entry, Symbol wanted, Instant at) {
  HostMatch match{.host = host, .entry = &entry};
  if (!wanted.empty() && !entry.cluster.empty() && entry.cluster != wanted) {
    match.why = "it is for the cluster " + entry.cluster.str();
  } else if (at < entry.when.start) {
    match.why = "it begins at " + rfc3339(entry.when.start);
  } else if (entry.when.end <= at) {
    match.why = "it ended at " + rfc3339(entry.when.end);
  } else {
    match.applies = true;
    match.why = "the pattern fits";
    if (entry.when != Interval()) match.why += ", and its dates take in " + rfc3339(at);
    if (wanted.empty() && !entry.cluster.empty()) match.why += ", in the cluster " + entry.cluster.str();
  }
  return match;
}

/// Nothing is stated that the node does not show: a wrong count in the table would size its units wrongly.
HostEntry entry_for(const Stock& stock, bool alone) {
  HostEntry entry{.product = stock.product.value_or(Product()), .machine = stock.machine};
  std::set<Cut> cuts;
  bool counted = false;
  for (const Supply& supply : stock.supplies) {
    if (!supply.gpu.overlay) cuts.insert(supply.gpu.cut);
    counted = counted || supply.pool.cards;
  }
  if (cuts.size() == 1 && !cuts.begin()->is_whole() && cuts.begin()->mig != unsized_mig()) entry.cut = *cuts.begin();
  const std::optional<Fraction>& gpus = stock.counts.gpus;
  if (gpus && gpus > 0 && gpus->is_whole() && (counted || cuts.size() == 1 || !alone)) entry.gpus = gpus->to_integer();
  return entry;
}

std::string yaml_value(const Cell& cell) {
  if (const auto* const number = cell.as<Fraction>()) return number->decimal(0);
  const std::string& text = *cell.as<std::string>();
  const auto is_plain = [](char c) { return is_letter(c) || is_digit(c) || contains("-_.[],", {&c, 1}); };
  const bool begins_plainly = (is_letter(text.front()) || is_digit(text.front())) && lower(text) != "null";
  return begins_plainly && std::ranges::all_of(text, is_plain) ? text : json_string(text);
}

}  // namespace

std::vector<HostEntry> list_hosts(const HostTable& table, Filter& filter) {
  std::vector<HostEntry> entries = table.entries();
  std::erase_if(entries, [&](const HostEntry& entry) {
    return (!entry.cluster.empty() && !filter.keeps_cluster(entry.cluster)) || !filter.keeps_product(entry.product);
  });
  return entries;
}

Table hosts_table(const std::vector<HostEntry>& entries) {
  std::vector<Field<HostEntry>> fields = entry_fields();
  fields.insert(fields.end(),
                {{{"from", Kind::time, "The first instant at which it holds", Shown::optional},
                  [](const HostEntry& e) { return e.when.start == distant_past ? Cell() : Cell(e.when.start); }},
                 {{"until", Kind::time, "The first at which it no longer does", Shown::optional},
                  [](const HostEntry& e) { return e.when.end == distant_future ? Cell() : Cell(e.when.end); }},
                 {{"origin", Kind::text, "The file and line"}, [](const HostEntry& e) -> Cell { return e.origin; }}});
  return tabulate(fields, entries);
}

std::vector<HostMatch> match_hosts(const HostTable& table, const std::vector<std::string>& hosts, Symbol cluster,
                                   Instant at) {
  std::set<Symbol> clusters{cluster};
  for (const HostEntry& entry : table.entries()) clusters.insert(entry.cluster);
  std::vector<HostMatch> matches;
  for (const std::string& host : hosts) {
    std::set<const HostEntry*> fitting;
    for (const Symbol name : clusters)
      std::ranges::copy(table.matches(name, Symbol(host)), std::inserter(fitting, fitting.end()));
    // Globs that contradict each other are found out only on a real host.
    static_cast<void>(table.lookup(cluster, Symbol(host), at));
    for (const HostEntry* entry : fitting) matches.push_back(judge(host, *entry, cluster, at));
    if (fitting.empty()) matches.push_back({.host = host, .why = "no pattern fits"});
  }
  return matches;
}

bool all_matched(const std::vector<HostMatch>& matches) {
  std::map<std::string_view, bool> matched;
  for (const HostMatch& match : matches) matched[match.host] |= match.applies;
  return std::ranges::all_of(matched, [](const auto& host) { return host.second; });
}

Table matches_table(const std::vector<HostMatch>& matches) {
  std::vector<HostEntry> entries;
  entries.reserve(matches.size());
  for (const HostMatch& match : matches) entries.push_back(match.entry != nullptr ? *match.entry : HostEntry());
  Table table = hosts_table(entries);
  table.columns.insert(table.columns.begin(), {{"host", Kind::text, "The host asked about"},
                                               {"applies", Kind::flag, "True if the entry holds for it at that time"}});
  table.columns.push_back({"why", Kind::text, "The reason"});
  for (std::size_t index = 0; index < matches.size(); ++index) {
    std::vector<Cell>& row = table.rows[index];
    row.insert(row.begin(), {matches[index].host, matches[index].applies});
    row.emplace_back(matches[index].why);
  }
  return table;
}

std::vector<HostEntry> learn_hosts(std::span<const Cluster> clusters, Instant now, Filter& filter, Notes& notes) {
  using Likeness = std::tuple<Symbol, Product, std::optional<std::int64_t>, Symbol, Cut>;
  std::map<Likeness, std::vector<std::string>> groups;
  const HostTable none;
  const bool several = std::ranges::count_if(clusters, [](const Cluster& each) { return !each.nodes.empty(); }) > 1;
  for (const Cluster& each : clusters) {
    std::vector<std::string> unnamed;
    for (const Node& host : each.nodes) {
      if (!filter.keeps_nodes(host.name)) continue;
      const std::vector<Stock> stocks = take_stock(each, host, none, now);
      const auto is_reported = [](const Stock& stock) { return stock.source == ProductSource::reported; };
      // Half of a host would name all of it.
      if (!std::ranges::all_of(stocks, is_reported) || (stocks.empty() && host.shows_gpus)) {
        unnamed.push_back(host.name.str());
        continue;
      }
      for (const Stock& stock : stocks) {
        if (!filter.keeps_product(stock.product)) continue;
        const HostEntry entry = entry_for(stock, stocks.size() == 1);
        groups[{several ? each.name : Symbol(), entry.product, entry.gpus, entry.machine, entry.cut}].push_back(
            host.name.str());
      }
    }
    if (!unnamed.empty()) {
      notes.warn("{}: {} did not name the product, so the table leaves {} out; add what you know by hand",
                 each.name.str(), describe_hosts(unnamed), unnamed.size() == 1 ? "it" : "them");
    }
  }
  std::vector<HostEntry> entries;
  for (const auto& [likeness, hosts] : groups) {
    const auto& [name, card, gpus, machine, cut] = likeness;
    entries.push_back({.match = compress_hostlist(hosts),
                       .product = card,
                       .gpus = gpus,
                       .machine = machine,
                       .cut = cut,
                       .cluster = name});
  }
  std::ranges::stable_sort(entries, [](const HostEntry& left, const HostEntry& right) {
    if (left.cluster != right.cluster) return left.cluster < right.cluster;
    return natural_less(replace_all(left.match, "[", ""), replace_all(right.match, "[", ""));
  });
  return entries;
}

Table learned_table(const std::vector<HostEntry>& entries) { return tabulate(entry_fields(), entries); }

std::string learned_yaml(const std::vector<HostEntry>& entries) {
  const Table table = learned_table(entries);
  std::string text = entries.empty() ? "hosts: []\n" : "hosts:\n";
  for (const std::vector<Cell>& row : table.rows) {
    for (std::size_t index = 0; index < row.size(); ++index) {
      if (!row[index].is_null())
        text += fmt::format("  {} {}: {}\n", index == 0 ? '-' : ' ', table.columns[index].name, yaml_value(row[index]));
    }
  }
  return text;
}

}  // namespace gpuacct
