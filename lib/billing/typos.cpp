#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <unordered_set>

#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"
#include "gpuacct/billing/unmatched.h"
#include "gpuacct/catalogue/catalogue.h"

namespace gpuacct {
namespace {

/// The full-width forms U+FF01 to U+FF5E, which East Asian keyboards type, as the ASCII characters that they show.
std::string narrowed(std::string_view name) {
  std::string text;
  while (!name.empty()) {
    const bool is_low = name.starts_with("\xef\xbc");
    if (name.size() >= 3 && (is_low || name.starts_with("\xef\xbd"))) {
      const int ascii = (static_cast<unsigned char>(name[2]) - 0x80) + (is_low ? 0x20 : 0x60);
      if (ascii > ' ' && ascii <= '~') {
        text += static_cast<char>(ascii);
        name.remove_prefix(3);
        continue;
      }
    }
    text += name.front();
    name.remove_prefix(1);
  }
  return text;
}

/// The name without what a reader overlooks: case, width, punctuation, zero padding and invisible characters.
std::string outline_of(std::string_view name) {
  std::string text = lower(narrowed(name));
  // A word processor turns a hyphen into a dash.
  for (const char* const dash : {"\u2010", "\u2011", "\u2013", "\u2014", "\u2212"}) text = replace_all(text, dash, "-");
  for (const char* const unseen : {"\u00a0", "\u200b", "\u200c", "\u200d", "\u202f", "\u2060", "\ufeff"})
    text = replace_all(text, unseen, "");
  std::string outline;
  bool in_number = false;
  for (const char c : text) {
    if (c == '0' && !in_number) continue;
    in_number = is_digit(c);
    if (!contains(" -_.", {&c, 1})) outline += c;
  }
  return outline;
}

/// One letter is missing, added, changed or swapped with the next. Siblings such as lab1 and lab2, team-a and
/// team-b, or a100 and h100, are no typos.
bool is_one_typo(std::string_view left, std::string_view right) {
  if (std::min(left.size(), right.size()) < 4) return false;
  while (!left.empty() && !right.empty() && left.front() == right.front()) {
    left.remove_prefix(1);
    right.remove_prefix(1);
  }
  if (left.size() == 1 && right.size() == 1) return false;
  if (left.size() == right.size() && left.size() > 1 && is_digit(left[1])) return false;
  while (!left.empty() && !right.empty() && left.back() == right.back()) {
    left.remove_suffix(1);
    right.remove_suffix(1);
  }
  if (!std::ranges::all_of(left, is_letter) || !std::ranges::all_of(right, is_letter)) return false;
  const bool swapped = left.size() == 2 && right.size() == 2 && left[0] == right[1] && left[1] == right[0];
  return swapped || std::max(left.size(), right.size()) == 1;
}

/// The text, and the same without each of its letters in turn. Two that are one typo apart have one of these in common.
std::vector<std::string> shortenings_of(const std::string& text) {
  std::vector<std::string> all{text};
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (is_letter(text[at])) all.push_back(std::string(text).erase(at, 1));
  }
  return all;
}

/// The names that the input has, by their outlines.
class Lookalikes {
 public:
  void add(const std::string& name) { names_.emplace(outline_of(name), name); }

  /// The one that `name` looks like, once all have been added.
  std::optional<std::string> find(std::string_view noun, std::string_view name) {
    const std::string outline = outline_of(name);
    if (names_.contains(outline)) return names_.at(outline);
    // Hostnames that differ by one letter are normal, and no typos.
    if (noun == "node") return std::nullopt;
    if (by_shortening_.empty()) index();
    std::set<std::string> near;
    for (const std::string& text : shortenings_of(outline)) {
      for (auto [known, end] = by_shortening_.equal_range(text); known != end; ++known) {
        if (is_one_typo(outline, known->second)) near.insert(known->second);
      }
    }
    return near.empty() ? std::nullopt : std::optional(names_.at(*near.begin()));
  }

 private:
  void index() {
    for (const auto& [outline, name] : names_) {
      for (const std::string& text : shortenings_of(outline)) by_shortening_.emplace(text, outline);
    }
  }

  std::map<std::string, std::string> names_;
  std::multimap<std::string, std::string> by_shortening_;
};

/// The distinct values of one field of all usage.
template <typename Type>
std::unordered_set<Type> values_of(std::span<const Cluster> clusters, Type Usage::* field) {
  std::unordered_set<Type> values;
  for (const Cluster& cluster : clusters) {
    for (const Usage& usage : cluster.history.usage) values.insert(usage.*field);
  }
  return values;
}

/// The entries in force that pass the test, except those for a cluster that is not in the input.
template <typename Entry, typename Test>
std::vector<const Entry*> in_force(const std::vector<Entry>& entries, std::span<const Cluster> clusters,
                                   Interval period, const Test& test) {
  std::vector<const Entry*> found;
  for (const Entry& entry : entries) {
    const bool is_here = entry.cluster.empty() || std::ranges::count(clusters, entry.cluster, &Cluster::name) > 0;
    if (is_here && entry.when.overlaps(period) && test(entry)) found.push_back(&entry);
  }
  return found;
}

using Typos = std::vector<Typo>;

Typo near_miss(const std::string& origin, std::string_view noun, const std::string& name, const std::string& near) {
  return {origin, name, fmt::format("the {} {} is not in the input; did you mean {}?", noun, quote(name), quote(near))};
}

/// Changes each entry of every table that `change` can take.
template <typename Change>
void change_entries(Terms& terms, const Change& change) {
  const auto changed = [&](auto entries) {
    if constexpr (std::is_invocable_v<Change, decltype(entries.front())>) std::ranges::for_each(entries, change);
    return entries;
  };
  terms.hosts = HostTable(changed(terms.hosts.entries()));
  terms.rates = RateTable(changed(terms.rates.rates()));
  terms.outages = changed(terms.outages);
  terms.projects = terms.projects.with_entries(changed(terms.projects.entries()));
}

/// `is_matched` is true for an entry that matches something. A name that has an entry of its own is never suggested for
/// another entry.
template <typename Entry, typename IsMatched>
void find_names(const std::vector<const Entry*>& entries, Symbol Entry::* field, std::string_view noun,
                const std::unordered_set<Symbol>& seen, const IsMatched& is_matched, Typos& typos) {
  std::set<Symbol> unnamed(seen.begin(), seen.end());
  for (const Entry* entry : entries) {
    if (is_matched(entry)) unnamed.erase(entry->*field);
  }
  Lookalikes lookalikes;
  for (const Symbol name : unnamed) {
    if (!name.empty()) lookalikes.add(name.str());
  }
  for (const Entry* entry : entries) {
    if (is_matched(entry)) continue;
    const Symbol name = entry->*field;
    if (const auto near = lookalikes.find(noun, name.str())) {
      typos.push_back(near_miss(entry->origin, noun, name.str(), *near));
      typos.back().correct = [=, meant = Symbol(*near)](Terms& terms) {
        change_entries(terms, [&](Entry& each) { each.*field = each.*field == name ? meant : each.*field; });
      };
    } else if (name.str().find_first_of("*?,;") != std::string::npos) {
      typos.push_back(
          {entry->origin, name.str(),
           fmt::format("the {} {} is not in the input; an entry takes one exact name, and no list or pattern", noun,
                       quote(name.str()))});
    }
  }
}

void find_projects(const Terms& terms, std::span<const Cluster> clusters, Interval period, Typos& typos) {
  const auto entries = in_force(terms.projects.entries(), clusters, period, [](const ProjectEntry&) { return true; });
  if (entries.empty()) return;
  std::unordered_set<Symbol> unnamed;
  std::unordered_set<Symbol> matched;
  for (const Cluster& cluster : clusters) {
    for (const Symbol project : values_of({&cluster, 1}, &Usage::project)) {
      const std::vector<const ProjectEntry*> own = terms.projects.entries_of(cluster.name, project);
      for (const ProjectEntry* entry : own) matched.insert(entry->project);
      matched.insert(project);
      if (own.empty()) unnamed.insert(project);
    }
  }
  find_names(
      entries, &ProjectEntry::project, "project", unnamed,
      [&](const ProjectEntry* entry) { return matched.contains(entry->project); }, typos);
}

/// `field` is the entries' pattern of hosts. A host that some entry matches is never suggested for another entry.
template <typename Entry>
void find_nodes(const std::vector<const Entry*>& entries, std::string Entry::* field,
                const std::set<std::string>& hosts, Typos& typos) {
  HostIndex all;
  for (std::size_t id = 0; id < entries.size(); ++id) all.add(entries[id]->*field, id);
  Lookalikes lookalikes;
  std::vector<bool> matched(entries.size());
  for (const std::string& host : hosts) {
    const std::vector<std::size_t> ids = all.find(host);
    if (ids.empty() || std::is_same_v<Entry, Outage>) lookalikes.add(host);
    for (const std::size_t id : ids) matched[id] = true;
  }
  for (std::size_t id = 0; id < entries.size(); ++id) {
    if (matched[id]) continue;
    const std::string& pattern = entries[id]->*field;
    const std::string& origin = entries[id]->origin;
    HostIndex index;
    index.add(pattern, 0);
    std::optional<Typo> typo;
    std::vector<std::string> meant;
    for (const std::string& name : index.names()) {
      const std::size_t dash = name.rfind('-');
      if (const auto near = lookalikes.find("node", name)) {
        if (!typo) typo = near_miss(origin, "node", name, *near);
        meant.push_back(*near);
      } else if (dash != std::string::npos && all_digits(name.substr(dash + 1)) &&
                 hosts.contains(name.substr(0, dash))) {
        if (!typo)
          typo = {origin, name,
                  fmt::format("the node {} is not in the input; a range needs brackets, as in n[1-4]", quote(name))};
        meant.push_back(name.substr(0, dash));
      }
    }
    if (!typo) continue;
    typo->correct = [=, list = compress_hostlist(meant)](Terms& terms) {
      change_entries(terms, [&](Entry& each) { each.*field = each.*field == pattern ? list : each.*field; });
    };
    typos.push_back(std::move(*typo));
  }
}

void find_clusters(const Terms& terms, std::span<const Cluster> clusters, Interval period, Typos& typos) {
  const std::map<Symbol, std::string> named = clusters_named(terms, period);
  Lookalikes lookalikes;
  for (const Cluster& cluster : clusters) {
    if (!named.contains(cluster.name)) lookalikes.add(cluster.name.str());
  }
  for (const auto& [name, origin] : named) {
    const auto near = lookalikes.find("cluster", name.str());
    if (!near || std::ranges::count(clusters, name, &Cluster::name) > 0) continue;
    typos.push_back(near_miss(origin, "cluster", name.str(), *near));
    typos.back().correct = [typed = name, meant = Symbol(*near)](Terms& tables) {
      change_entries(tables, [&](auto& each) { each.cluster = each.cluster == typed ? meant : each.cluster; });
    };
  }
}

void find_products(const std::vector<const Rate*>& rates, const Terms& terms, std::span<const Cluster> clusters,
                   Typos& typos) {
  std::unordered_set<Symbol> names;
  const auto add_pools = [&](const auto& nodes) {
    for (const auto& node : nodes) {
      for (const Pool& pool : node.pools) names.insert(pool.unit.product);
    }
  };
  for (const Cluster& cluster : clusters) {
    add_pools(cluster.snapshot.nodes);
    add_pools(cluster.history.nodes);
  }
  for (const Request* request : values_of(clusters, &Usage::request)) {
    for (const Claim& claim : request->claims) names.insert(claim.unit.product);
  }
  std::unordered_set<Symbol> keys;
  for (const Symbol name : names) keys.insert(catalogue::read_name(name.str()).product.value_or(Product()).key);
  for (const HostEntry& entry : terms.hosts.entries()) keys.insert(entry.product.key);
  for (const AliasEntry& entry : terms.aliases.entries()) keys.insert(entry.product.value_or(Product()).key);
  for (const Rate* rate : rates) {
    const Product product = rate->product.value_or(Product());
    // One that is near a listed name was pointed out when the table was read.
    if (keys.contains(product.key) || catalogue::nearest_name(product.name.str())) continue;
    typos.push_back(
        {rate->origin, product.name.str(),
         fmt::format("the product {} is in neither the catalogue nor the input, so this rate prices nothing",
                     quote(product.name.str()))});
  }
}

/// A rate's QOS is looked for among the jobs', and its class among the projects'.
void find_treatments(const Terms& terms, std::span<const Cluster> clusters, Interval period, Typos& typos) {
  const auto find = [&](Symbol Rate::* field, std::string_view noun, const auto& names_seen) {
    const auto rates =
        in_force(terms.rates.rates(), clusters, period, [&](const Rate& r) { return !(r.*field).empty(); });
    if (rates.empty()) return;
    const std::unordered_set<Symbol> seen = names_seen();
    find_names(rates, field, noun, seen, [&](const Rate* rate) { return seen.contains(rate->*field); }, typos);
  };
  find(&Rate::qos, "QOS", [&] {
    std::unordered_set<Symbol> names;
    for (const Request* request : values_of(clusters, &Usage::request)) names.insert(request->treatment.qos);
    return names;
  });
  std::unordered_set<Symbol> classes;
  for (const ProjectEntry& entry : terms.projects.entries()) classes.insert(entry.project_class);
  find(&Rate::project_class, "class", [&] { return classes; });

  // One project's class may be mistyped while another's is right.
  std::unordered_set<Symbol> priced;
  for (const Rate& rate : terms.rates.rates()) priced.insert(rate.project_class);
  const auto strays = in_force(terms.projects.entries(), clusters, period, [&](const ProjectEntry& entry) {
    return !entry.project_class.empty() && !priced.contains(entry.project_class);
  });
  std::erase_if(priced, [&](Symbol name) { return !classes.contains(name); });
  find_names(strays, &ProjectEntry::project_class, "class", priced, [](const ProjectEntry*) { return false; }, typos);
}

}  // namespace

std::optional<std::string> lookalike(std::string_view name, const std::set<Symbol>& known) {
  Lookalikes lookalikes;
  const std::string outline = outline_of(name);
  for (const Symbol each : known) {
    const std::string other = outline_of(each.str());
    if (!each.empty() && (other == outline || is_one_typo(outline, other))) lookalikes.add(each.str());
  }
  return lookalikes.find("name", name);
}

std::vector<Typo> find_typos(const Terms& terms, std::span<const Cluster> clusters, Interval period, bool are_all) {
  Typos typos;
  find_projects(terms, clusters, period, typos);
  if (are_all) find_clusters(terms, clusters, period, typos);
  find_treatments(terms, clusters, period, typos);

  const std::vector<Rate>& rates = terms.rates.rates();
  const auto partitions = in_force(rates, clusters, period, [](const Rate& rate) { return !rate.partition.empty(); });
  if (!partitions.empty()) {
    const std::unordered_set<Symbol> seen = values_of(clusters, &Usage::partition);
    find_names(
        partitions, &Rate::partition, "partition", seen,
        [&](const Rate* rate) { return seen.contains(rate->partition); }, typos);
  }

  const auto unlisted = in_force(rates, clusters, period,
                                 [](const Rate& rate) { return rate.product && !catalogue::is_listed(*rate.product); });
  // Without a rate for any GPU ("*"), a mistyped product leaves usage unpriced, which is reported already.
  const auto for_any =
      in_force(rates, clusters, period, [](const Rate& rate) { return !rate.product && rate.gpus > 0; });
  if (are_all && !unlisted.empty() && !for_any.empty()) find_products(unlisted, terms, clusters, typos);

  const auto outages = in_force(terms.outages, clusters, period, [](const Outage& o) { return !o.nodes.empty(); });
  const auto entries = in_force(terms.hosts.entries(), clusters, period, [](const HostEntry&) { return true; });
  if (outages.empty() && entries.empty()) return typos;
  std::set<std::string> hosts;
  for (const Symbol list : values_of(clusters, &Usage::nodes)) {
    for (std::string& host : expand_hostlist(list.str())) hosts.insert(std::move(host));
  }
  find_nodes(outages, &Outage::nodes, hosts, typos);
  find_nodes(entries, &HostEntry::match, hosts, typos);
  return typos;
}

}  // namespace gpuacct
