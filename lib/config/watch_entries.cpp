#include "watch_entries.h"

#include <algorithm>
#include <span>

#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

/// The first four keys name the kinds of entry, in the order of their enum, and an entry has just one of them.
template <typename Kind>
Kind kind_of(const Record& record, const std::vector<std::string>& keys) {
  const auto kinds = std::span(keys).first(4);
  const auto is_given = [&](const std::string& key) { return record.has(key); };
  if (std::ranges::count_if(kinds, is_given) != 1)
    throw Error("an entry has exactly one of " + join(kinds, ", "), record.line());
  return static_cast<Kind>(std::ranges::find_if(kinds, is_given) - kinds.begin());
}

}  // namespace

Fraction parse_free_cards(std::string_view text) {
  const std::int64_t cards = parse_count(text);
  if (cards < 1) fail("expected 1 or more");
  return cards;
}

Fraction parse_unsold_percent(std::string_view text) {
  strip_suffix(text, "%");
  const auto percent = Fraction::parse(trim(text));
  if (!percent || *percent < 0 || *percent >= 100) fail("expected a percentage below 100, such as 50%");
  return *percent;
}

std::string parse_hook(std::string_view text) {
  if (text.starts_with("file:") || text.starts_with("env:")) return std::string(text);
  if (!contains(text, "://")) fail("expected file:PATH or env:NAME, which holds the URL, or the URL itself");
  check_url(std::string(text));
  return std::string(text);
}

const std::vector<std::string>& rule_keys() {
  static const std::vector<std::string> keys{"free",    "node_available", "unsold", "finding", "one_node",
                                             "cluster", "product",        "node",   "for",     "settle"};
  return keys;
}

WatchRule read_rule(const Record& record) {
  WatchRule rule{
      .kind = kind_of<WatchRule::Kind>(record, rule_keys()),
      .one_node = record.flag("one_node").value_or(false),
      .scope = {
          .clusters = record.texts("cluster"), .products = record.texts("product"), .nodes = record.texts("node")}};
  if (rule.one_node && !record.has("free")) record.refuse("one_node", "it goes with 'free'");
  if (record.flag("node_available") == false) record.refuse("node_available", "write true, or remove the rule");
  if (record.has("finding") && record.has("product")) record.refuse("product", "a finding has none; use 'node'");
  at_line(record.line(), [&] { return Filter(rule.scope); });
  rule.threshold =
      record.get("free", parse_free_cards).value_or(record.get("unsold", parse_unsold_percent).value_or(0));
  rule.severity = record.get("finding", parse_severity).value_or(rule.severity);
  rule.lasting = record.get("for", parse_duration).value_or(rule.lasting);
  rule.settle = record.get("settle", parse_duration).value_or(rule.settle);
  return rule;
}

const std::vector<std::string>& destination_keys() {
  static const std::vector<std::string> keys{"stdout", "slack", "webhook", "command"};
  return keys;
}

Destination read_destination(const Record& record, const Locate& locate) {
  Destination destination{kind_of<Destination::Kind>(record, destination_keys()), record.texts("command")};
  if (record.flag("stdout") == false) record.refuse("stdout", "write true, or remove the entry");
  if (record.has("command") && (destination.target.empty() || contains(destination.target.front(), " ")))
    record.refuse("command", "no shell splits it; write it as a list, such as [mail, -s, GPUs, ops]");
  if (const auto hook = record.get(record.has("slack") ? "slack" : "webhook", parse_hook))
    destination.target = {hook->starts_with("file:") ? "file:" + locate(std::string(after(*hook, ":"))) : *hook};
  return destination;
}

}  // namespace gpuacct
