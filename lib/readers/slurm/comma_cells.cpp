#include "comma_cells.h"

#include <algorithm>
#include <cstdint>
#include <set>
#include <span>

#include "gpuacct/base/text.h"

namespace gpuacct::slurm {
namespace {

enum class Holds : std::uint8_t { one_value, names, gres, tres, anything };

/// A job that waits has all the partitions in which it could start.
Holds holds_of(std::string_view heading, bool waits) {
  const std::string name = upper(trim(heading));
  if (name == "NODELIST" || name == "HOSTNAMES" || (name == "PARTITION" && waits)) return Holds::names;
  if (contains(name, "GRES") || name.starts_with("TRES_PER_")) return Holds::gres;
  if (contains(name, "TRES")) return Holds::tres;
  const auto single = {"JOBID",      "JOBIDRAW",   "CLUSTER",       "USER",   "ACCOUNT",   "PARTITION", "QOS",
                       "STATE",      "ST",         "STATECOMPLETE", "SUBMIT", "START",     "END",       "ELAPSED",
                       "ELAPSEDRAW", "SUSPENDED",  "NODES",         "AVAIL",  "TIMELIMIT", "CPUS",      "MEMORY",
                       "TIME",       "START_TIME", "END_TIME",      ""};
  return std::ranges::count(single, name) > 0 ? Holds::one_value : Holds::anything;
}

/// The part of an item that is unique within its list: `cpu` of `cpu=4`, `gpu:a100` of `gpu:a100:2(S:0)`.
std::string_view key_of(std::string_view item) {
  const std::string_view bare = before(item, "(");
  return contains(bare, "=") ? before(bare, "=") : bare.substr(0, bare.rfind(':'));
}

bool can_hold(Holds holds, std::span<const std::string_view> items) {
  if (holds == Holds::anything) return true;
  if (items.size() == 1 &&
      (holds == Holds::gres || (holds == Holds::tres) == contains(items.front(), "=") || trim(items.front()).empty()))
    return true;
  std::set<std::string_view> keys;
  return holds != Holds::one_value && std::ranges::all_of(items, [&](std::string_view padded) {
           const std::string_view item = trim(padded);
           if (item.empty() || !is_letter(item.front()) || contains(item, " ")) return false;
           if (holds == Holds::names) return item.find_first_of(":=") == std::string_view::npos;
           return contains(item, holds == Holds::gres ? ":" : "=") && keys.insert(key_of(item)).second;
         });
}

/// Splits at commas, except within brackets.
std::vector<std::string_view> items_of(std::string_view row) {
  std::vector<std::string_view> items;
  for (const std::string_view piece : split(row, ',')) {
    const std::string_view last = items.empty() ? std::string_view() : items.back();
    const auto count = [&](char mark) { return std::ranges::count(last, mark); };
    if (count('(') > count(')') || count('[') > count(']')) {
      items.back() = {last.data(), piece.data() + piece.size()};
    } else {
      items.push_back(piece);
    }
  }
  return items;
}

}  // namespace

std::optional<std::vector<std::string>> rejoin_lists(const std::vector<std::string>& header,
                                                     const std::vector<std::string>& pieces) {
  constexpr std::size_t most_items = 120;
  const std::string row = join(pieces, ",");
  const std::vector<std::string_view> items = items_of(row);
  if (items.size() < header.size() || items.size() > most_items) return std::nullopt;
  const bool waits =
      std::ranges::any_of(items, [](std::string_view item) { return trim(item) == "PENDING" || trim(item) == "PD"; });
  // After each column, for each number of items used so far: how many ways there are to split them, and the cells of
  // one way.
  struct Ways {
    int count = 0;
    std::vector<std::string> cells;
  };
  std::vector<Ways> ways(items.size() + 1);
  ways.front().count = 1;
  for (const std::string& heading : header) {
    const Holds holds = holds_of(heading, waits);
    std::vector<Ways> next(ways.size());
    for (std::size_t start = 0; start < items.size(); ++start) {
      for (std::size_t end = start + 1; ways[start].count > 0 && end <= items.size(); ++end) {
        const auto list = std::span(items).subspan(start, end - start);
        if (!can_hold(holds, list)) break;
        next[end] = {std::min(2, next[end].count + ways[start].count), ways[start].cells};
        next[end].cells.push_back(join(list, ","));
      }
    }
    ways = std::move(next);
  }
  return ways.back().count == 1 ? std::optional(ways.back().cells) : std::nullopt;
}

}  // namespace gpuacct::slurm
