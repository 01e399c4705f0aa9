#include "gpuacct/watch/rules.h"

#include <algorithm>
#include <array>

#include "gpuacct/base/text.h"
#include "gpuacct/base/unicode.h"

namespace gpuacct {
namespace {

using Kind = WatchRule::Kind;
using Stocks = std::vector<const Stock*>;

/// Counts of one product, or of all that the rule keeps.
std::string cards_named(const Stocks& stocks) {
  std::set<std::string> names;
  for (const Stock* stock : stocks) names.insert(product_name(stock->product));
  return abridged({names.begin(), names.end()});
}

RuleState judge_free(const WatchRule& rule, const Stocks& stocks) {
  std::map<const Node*, Fraction> by_node;
  Stocks with_free;
  bool known = true;
  for (const Stock* stock : stocks) {
    known = known && stock->counts.free_whole;
    if (stock->counts.free_whole.value_or(0).is_zero()) continue;
    by_node[stock->node] += *stock->counts.free_whole;
    with_free.push_back(stock);
  }
  Fraction free;
  std::vector<std::string> nodes;
  for (const auto& [node, cards] : by_node) {
    free = rule.one_node ? std::max(free, cards) : free + cards;
    if (!rule.one_node || cards >= rule.threshold) nodes.push_back(node->name.str());
  }
  const std::string count = counted(static_cast<std::size_t>(free.to_integer()), "whole GPU") +
                            (rule.one_node ? " free in one node" : " free");
  if (free >= rule.threshold) {
    std::erase_if(with_free,
                  [&](const Stock* stock) { return rule.one_node && by_node[stock->node] < rule.threshold; });
    return {true, fmt::format("{} ({}) on {}", count, cards_named(with_free), abridged(nodes))};
  }
  if (!known) return {};
  return {false, fmt::format("now {} ({}), fewer than {}", count, cards_named(stocks), figure(rule.threshold))};
}

std::optional<Fraction> worth_per_day(const Stock& stock, const Terms& terms, Instant now) {
  if (stock.counts.free == 0) return 0;
  const Goods card{.cluster = stock.cluster->name,
                   .platform = stock.cluster->platform,
                   .partition = stock.node->partitions.size() == 1 ? stock.node->partitions.front() : Symbol(),
                   .product = stock.product};
  const Rate* const rate = terms.rates.quote(card, now).rate;
  if (rate == nullptr || !stock.counts.free) return std::nullopt;
  return *stock.counts.free * to_hours(day) * rate->price.per_hour / rate->gpus;
}

RuleState judge_unsold(const WatchRule& rule, const Stocks& stocks, const Terms& terms, Instant now) {
  Counts counts;
  std::optional<Fraction> worth = Fraction();
  for (const Stock* stock : stocks) {
    counts += stock->counts;
    add_known(worth, worth_per_day(*stock, terms, now));
  }
  if (!counts.free || counts.gpus.value_or(0).is_zero()) return {};
  const Fraction percent = *counts.free * 100 / *counts.gpus;
  const std::string state = fmt::format("{} of {} GPUs ({}) are unsold, {}%", figure(counts.free), figure(counts.gpus),
                                        cards_named(stocks), percent.decimal(1));
  if (percent <= rule.threshold) return {false, "now only " + state};
  return {true, fmt::format("{}, above {}%{}; {}", state, figure(rule.threshold),
                            rule.lasting > 0 ? " for " + describe_duration(rule.lasting) : "",
                            worth ? fmt::format("that is {} {} a day", worth->decimal(2, 2), terms.currency)
                                  : "not all have a rate, so their worth is unknown")};
}

RuleState judge_node(const Node& node) {
  if (node.available) return {true, node.name.str() + " is available"};
  return {false, fmt::format("{} is no longer available: {}", node.name.str(),
                             node.reason.empty() ? node.state.str() : node.reason)};
}

std::string subject_of(const Finding& finding) { return finding.check.str() + " " + finding.subject; }

RuleState state_of(const Finding& finding) {
  return {true, fmt::format("{} {}: {}", to_string(finding.severity), subject_of(finding), finding.message)};
}

/// The cards that other namespaces hold would then seem to be free.
bool has_one_namespace_only(const Cluster& cluster) {
  return std::ranges::count(cluster.topics.notes(Topic::nodes).entries(), "one-namespace-only", &Notes::Entry::code) >
         0;
}

std::map<std::string, RuleState> judge_cluster(const WatchRule& rule, const Cluster& cluster, const Overview& overview,
                                               const Terms& terms, Filter& filter) {
  std::map<std::string, RuleState> verdicts;
  if (rule.kind == Kind::finding) {
    for (const auto& [where, finding] : overview.findings) {
      if (where != &cluster || finding.severity < rule.severity || !filter.keeps_nodes(finding.nodes)) continue;
      verdicts[subject_of(finding)] = state_of(finding);
    }
    return verdicts;
  }
  Stocks stocks;
  for (const Stock& stock : overview.stocks) {
    if (stock.cluster == &cluster && filter.keeps_nodes(stock.node->name) && filter.keeps_product(stock.product))
      stocks.push_back(&stock);
  }
  if (rule.kind == Kind::node_available) {
    for (const Stock* stock : stocks) verdicts[stock->node->name.str()] = judge_node(*stock->node);
  } else if (!stocks.empty()) {
    verdicts[""] = has_one_namespace_only(cluster) ? RuleState()
                   : rule.kind == Kind::free_whole ? judge_free(rule, stocks)
                                                   : judge_unsold(rule, stocks, terms, overview.at);
  }
  return verdicts;
}

RuleState judge_source(const SourceHealth& source, bool is_one_of_several) {
  if (source.state == SourceHealth::State::awaited) return {};
  const std::string who = is_one_of_several ? source.label() : "the source";
  if (source.is_current()) return {false, who + " answers again"};
  return {true, fmt::format("{} is {}, so its GPUs are not watched: {}", who, to_string(source.state), source.fault)};
}

RuleStates judge_sources(const Overview& overview) {
  RuleStates verdicts;
  for (const SourceHealth& source : overview.sources) {
    const bool is_one_of_several = std::ranges::count(overview.sources, source.name, &SourceHealth::name) > 1;
    verdicts.subjects[{printable(source.name), is_one_of_several ? printable(source.label()) : ""}] =
        judge_source(source, is_one_of_several);
  }
  for (const SourceHealth& source : whole_sources(overview.sources)) {
    if (source.is_current()) verdicts.seen.insert(printable(source.name));
  }
  const auto& fault = overview.config_fault;
  verdicts.subjects[{"configuration", "files"}] = {
      fault.has_value(),
      fault ? "it has changed and cannot be used, so the last good one stays in force: " + fault->reason
            : "it can be used again"};
  return verdicts;
}

/// For a subject that its cluster no longer lists.
std::string why_ended(const WatchRule& rule, const std::string& subject) {
  if (rule.kind == Kind::source_down) return "the source answers again";
  if (rule.kind == Kind::finding) return "resolved: " + subject;
  return subject.empty() ? fmt::format("no GPUs match '{}' any more", describe(rule))
                         : subject + " is no longer listed";
}

}  // namespace

RuleStates judge(const WatchRule& rule, const Overview& overview, const Terms& terms, Notes& notes) {
  if (rule.kind == Kind::source_down) return judge_sources(overview);
  RuleStates verdicts;
  Filter filter(rule.scope);
  for (const Cluster& cluster : overview.clusters) {
    const SourceHealth& source = overview.source_of(cluster.name);
    if (!filter.keeps_cluster(cluster.name) || !source.is_current()) continue;
    // An unnamed source's cluster takes its name from the data, and may lose it when a part of that is missing.
    const bool is_source = source.name != files_source && source.clusters.size() == 1;
    const std::string name = printable(is_source ? source.name : cluster.name.str());
    if (rule.kind != Kind::finding || !source.partial) verdicts.seen.insert(name);
    for (auto& [subject, verdict] : judge_cluster(rule, cluster, overview, terms, filter)) {
      if (!verdict.holds)
        notes.incomplete({"rule-not-judged", name}, "{}: what is free is unknown, so '{}' is not judged", name,
                         describe(rule));
      verdicts.subjects[{name, printable(subject)}] = std::move(verdict);
    }
  }
  if (verdicts.subjects.empty() && rule.kind != Kind::finding && overview.all_current())
    notes.warn({"rule-matches-nothing", describe(rule)},
               "the rule '{}' matches no GPUs; check its cluster, product and nodes", describe(rule));
  return verdicts;
}

void judge_budgets(const WatchRule& rule, const BudgetFindings& budgets, RuleStates& verdicts) {
  if (rule.kind != Kind::finding || !rule.scope.clusters.empty() || !rule.scope.nodes.empty()) return;
  const std::string place = "budgets";
  if (budgets.are_all) verdicts.seen.insert(place);
  for (const Finding& finding : budgets.findings) {
    if (finding.severity < rule.severity) continue;
    // A budget that is now exceeded must not be announced as no longer near its end.
    verdicts.subjects.try_emplace({place, printable("budget-near " + finding.subject)});
    verdicts.subjects[{place, printable(subject_of(finding))}] = state_of(finding);
  }
}

std::vector<Event> advance(const WatchRule& rule, const RuleStates& verdicts, Instant now, Standings& standings) {
  std::map<Subject, RuleState> subjects = verdicts.subjects;
  for (const auto& [subject, standing] : standings) {
    if (!verdicts.seen.contains(subject.first)) continue;
    subjects.try_emplace(subject, RuleState{false, why_ended(rule, subject.second)});
  }
  std::vector<Event> events;
  for (const auto& [subject, verdict] : subjects) {
    if (!verdict.holds) continue;
    const bool holds = *verdict.holds;
    // A node that is up when its cluster is first seen has not become available.
    const bool first_sight = rule.kind == Kind::node_available && !standings.contains(subject);
    Standing& standing = standings.try_emplace(subject, Standing{first_sight && holds}).first->second;
    standing.other_since = holds == standing.holds ? std::nullopt : std::optional(standing.other_since.value_or(now));
    if (standing.other_since && now - *standing.other_since >= (holds ? rule.lasting : rule.settle)) {
      standing = {holds};
      events.push_back({now, printable(describe(rule)), holds, subject.first, subject.second, printable(verdict.text)});
    }
    if (!holds && !standing.holds && rule.kind != Kind::node_available) standings.erase(subject);
  }
  return events;
}

std::string describe(const Filter::Values& scope) {
  const auto part = [](const std::string& name, const std::vector<std::string>& values) {
    return values.empty() ? "" : " " + name + " " + join(values, ",");
  };
  return part("cluster", scope.clusters) + part("project", scope.projects) + part("product", scope.products) +
         part("nodes", scope.nodes);
}

std::string describe(const WatchRule& rule) {
  const std::array<std::string, 5> asks{"free_whole " + rule.threshold.exact() + (rule.one_node ? " one_node" : ""),
                                        "node_available", "unsold " + rule.threshold.exact() + "%",
                                        "finding " + to_string(rule.severity), "source_down"};
  return asks.at(static_cast<std::size_t>(rule.kind)) + describe(rule.scope);
}

}  // namespace gpuacct
