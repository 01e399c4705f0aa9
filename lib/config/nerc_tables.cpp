#include "nerc_tables.h"

#include <algorithm>
#include <map>
#include <utility>

#include "gpuacct/base/text.h"
#include "record.h"

namespace gpuacct::nerc {
namespace {

void set(Tree& entry, std::string key, std::string text, std::size_t line) {
  entry.children.push_back({.kind = Tree::Kind::scalar, .line = line, .key = std::move(key), .text = std::move(text)});
}

void set_dates(Tree& entry, Interval when) {
  if (when.start != distant_past) set(entry, "from", TimeZone().date(when.start), entry.line);
  if (when.end != distant_future) set(entry, "until", TimeZone().date(when.end), entry.line);
}

bool has_entries_with(const Tree& tree, std::string_view key) {
  return tree.kind == Tree::Kind::list &&
         std::ranges::any_of(tree.children, [&](const Tree& entry) { return entry.find(key) != nullptr; });
}

const std::vector<Tree>& list_under(const Record& record, std::string_view key) {
  record.require(key);
  if (record.find(key)->kind != Tree::Kind::list) record.refuse(key, "expected a list");
  return record.find(key)->children;
}

struct Dated {
  std::string value;
  Interval when;
  std::size_t line;
};
using DatedValues = std::vector<Dated>;

/// Both months of an entry are included. They are worked out in UTC and written back as plain dates.
DatedValues read_history(const Record& named) {
  DatedValues history;
  for (const Tree& tree : list_under(named, "history")) {
    const Record entry(tree, {"value", "from", "until"}, named.sheet());
    entry.require("value");
    const auto month = [](std::string_view text) { return parse_month(text, {}); };
    const Interval when{entry.get("from", month).value_or(Interval()).start,
                        entry.get("until", month).value_or(Interval()).end};
    if (when.empty()) entry.refuse("until", "it must not be before 'from'");
    if (std::ranges::any_of(history, [&](const Dated& other) { return other.when.overlaps(when); })) {
      entry.refuse("from", "an earlier value is still in force then; give that one an 'until'");
    }
    history.push_back({entry.text("value"), when, tree.line});
  }
  return history;
}

void add_rates(const std::string& item, const Dated& price, std::map<std::string, DatedValues>& values, Tree& table) {
  const std::map<std::string, const DatedValues*> sizes{{"cpus", &values["vCPUs in " + item + " SU"]},
                                                        {"memory", &values["RAM in " + item + " SU"]},
                                                        {"gpus", &values["GPUs in " + item + " SU"]}};
  std::vector<Instant> changes;
  for (const auto& [key, history] : sizes) {
    for (const Dated& size : *history) changes.insert(changes.end(), {size.when.start, size.when.end});
  }
  for (const Interval when : cut_at(price.when, changes)) {
    Tree entry{.kind = Tree::Kind::map, .line = price.line};
    set(entry, "item", item, price.line);
    set(entry, "rate", price.value, price.line);
    if (item != "CPU") set(entry, "product", item.substr(3), price.line);
    set_dates(entry, when);
    for (const auto& [key, history] : sizes) {
      const auto size = std::ranges::find_if(*history, [&](const Dated& dated) { return dated.when.overlaps(when); });
      if (size != history->end()) set(entry, key, size->value + (key == "memory" ? "Mi" : ""), size->line);
    }
    if (item == "CPU" && entry.find("gpus") == nullptr) set(entry, "gpus", "0", price.line);
    table.children.push_back(std::move(entry));
  }
}

}  // namespace

Tree hosts(Tree tree) {
  if (tree.kind != Tree::Kind::map || tree.find("match") != nullptr) return tree;
  Tree table{.kind = Tree::Kind::list};
  for (Tree& product : tree.children) {
    Tree entry{.kind = Tree::Kind::map, .line = product.line};
    set(entry, "match", std::exchange(product.key, "product"), product.line);
    entry.children.push_back(std::move(product));
    table.children.push_back(std::move(entry));
  }
  return table;
}

bool is_rates(const Tree& tree) { return has_entries_with(tree, "history"); }

Tree rates(Tree tree) {
  if (!is_rates(tree)) return tree;
  const Sheet sheet;
  std::map<std::string, DatedValues> values;
  for (const Tree& child : tree.children) {
    const Record named(child, {"name", "type", "history"}, sheet);
    if (!values.emplace(named.text("name"), read_history(named)).second) named.refuse("name", "it stands twice");
  }
  Tree table{.kind = Tree::Kind::list};
  for (const auto& [name, prices] : std::map(values)) {
    std::string_view item = name;
    // The others are whole machines, storage and credits.
    if (!strip_suffix(item, " SU Rate") || (item != "CPU" && !item.starts_with("GPU"))) continue;
    for (const Dated& price : prices) add_rates(std::string(item), price, values, table);
  }
  return table;
}

Tree stopped_vms(const Tree& tree) {
  Tree table;
  if (!is_rates(tree)) return table;
  const Sheet sheet;
  for (const Tree& child : tree.children) {
    const Record named(child, {"name", "type", "history"}, sheet);
    if (named.text("name") != "Charge for Stopped Instances") continue;
    table.kind = Tree::Kind::list;
    for (const auto& [value, when, line] : read_history(named)) {
      Tree& entry = table.children.emplace_back(Tree{.kind = Tree::Kind::map, .line = line});
      set(entry, "billable", value, line);
      set_dates(entry, when);
    }
  }
  return table;
}

Tree outages(Tree tree) {
  if (!has_entries_with(tree, "timeframes")) return tree;
  const Sheet sheet;
  Tree table{.kind = Tree::Kind::list};
  for (const Tree& child : tree.children) {
    const Record announcement(child, {"url", "timeframes", "name", "title"}, sheet);
    for (const Tree& frame : list_under(announcement, "timeframes")) {
      const Record timeframe(frame, {"from", "until", "affected_services"}, sheet);
      for (const char* key : {"from", "until", "affected_services"}) timeframe.require(key);
      for (const std::string& service : timeframe.texts("affected_services")) {
        Tree entry{.kind = Tree::Kind::map, .line = frame.line};
        set(entry, "from", rfc3339(timeframe.dates().start), frame.line);
        set(entry, "until", rfc3339(timeframe.dates().end), frame.line);
        set(entry, "cluster", service, frame.line);
        set(entry, "reason", announcement.text("url"), frame.line);
        table.children.push_back(std::move(entry));
      }
    }
  }
  return table;
}

}  // namespace gpuacct::nerc
