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
  const Fraction part = parse_percent(text, 0, 100);
  if (part == 1) fail("more than 100% is never unsold; expected a percentage below that, such as 50%");
  return part * 100;
}

Hook parse_hook(std::string_view text) {
  if (strip_prefix(text, "file:")) return {Hook::Kind::file, std::string(text)};
  if (strip_prefix(text, "env:")) return {Hook::Kind::environment, std::string(text)};
  if (!contains(text, "://")) fail("expected file:PATH or env:NAME, which holds the URL, or the URL itself");
  check_url(std::string(text));
  return {Hook::Kind::url, std::string(text)};
}

const std::vector<std::string>& rule_keys() {
  static const std::vector<std::string> keys{"free_whole", "node_available", "unsold", "finding", "one_node",
                                             "cluster",    "product",        "nodes",  "for",     "settle"};
  return keys;
}

WatchRule read_rule(const Record& record) {
  WatchRule rule{
      .kind = kind_of<WatchRule::Kind>(record, rule_keys()),
      .one_node = record.flag("one_node").value_or(false),
      .scope = {
          .clusters = record.texts("cluster"), .products = record.texts("product"), .nodes = record.texts("nodes")}};
  if (rule.one_node && !record.has("free_whole")) record.refuse("one_node", "it goes with 'free_whole'");
  if (record.flag("node_available") == false) record.refuse("node_available", "write true, or remove the rule");
  if (record.has("finding") && record.has("product")) record.refuse("product", "a finding has no product; use 'nodes'");
  at_line(record.line(), [&] { return Filter(rule.scope); });
  rule.threshold =
      record.get("free_whole", parse_free_cards).value_or(record.get("unsold", parse_unsold_percent).value_or(0));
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
  Destination destination;
  destination.kind = kind_of<Destination::Kind>(record, destination_keys());
  destination.command = record.texts("command");
  if (record.flag("stdout") == false) record.refuse("stdout", "write true, or remove the entry");
  if (record.has("command") && (destination.command.empty() || contains(destination.command.front(), " ")))
    record.refuse("command", "it is not run by a shell; write it as a list of words, such as [mail, -s, GPUs, ops]");
  destination.hook = record.get(record.has("slack") ? "slack" : "webhook", parse_hook).value_or(Hook());
  if (destination.hook.kind == Hook::Kind::file) destination.hook.value = locate(destination.hook.value);
  return destination;
}

}  // namespace gpuacct
