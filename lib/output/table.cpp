#include "gpuacct/output/table.h"

#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

template <typename Item>
std::vector<Item> picked(const std::vector<Item>& all, const std::vector<std::size_t>& picks) {
  std::vector<Item> some;
  some.reserve(picks.size());
  for (const std::size_t index : picks) some.push_back(all[index]);
  return some;
}

}  // namespace

bool operator<(const Cell& left, const Cell& right) {
  if (left.is_null() || right.is_null()) return !left.is_null();
  const auto* const a = left.as<std::string>();
  const auto* const b = right.as<std::string>();
  return a != nullptr && b != nullptr ? natural_less(*a, *b) : left.content_ < right.content_;
}

std::size_t Table::index_of(std::string_view name) const {
  std::vector<std::string> names;
  for (const Column& column : columns) {
    if (lower(column.name) == lower(trim(name))) return names.size();
    names.emplace_back(column.name);
  }
  const auto near = nearest(name, names);
  fail("unknown column {}; {}the columns are {}", quote(name), near ? fmt::format("did you mean '{}'? ", *near) : "",
       join(names, ", "));
}

std::vector<std::size_t> Table::indexes_of(const std::vector<std::string>& names) const {
  std::vector<std::size_t> picks;
  for (const std::string& name : names) {
    if (std::ranges::count(picks, index_of(name)) == 0) picks.push_back(index_of(name));
  }
  return picks;
}

void Table::select(const std::vector<std::string>& names) {
  const std::vector<std::size_t> picks = indexes_of(names);
  columns = picked(columns, picks);
  for (auto& row : rows) row = picked(row, picks);
}

void Listing::select(const std::vector<std::string>& names) {
  const std::vector<std::size_t> picks = Table{columns}.indexes_of(names);
  columns = picked(columns, picks);
  each_row = [picks, whole = std::move(each_row)](const Visit& visit) {
    whole([&](const std::vector<Cell>& row) { visit(picked(row, picks)); });
  };
}

void Table::sort(const std::vector<std::string>& keys) {
  std::vector<std::pair<std::size_t, bool>> order;
  for (std::string_view key : keys) {
    const bool descending = strip_prefix(key, "-");
    order.emplace_back(index_of(key), descending);
  }
  std::ranges::stable_sort(rows, [&](const std::vector<Cell>& left, const std::vector<Cell>& right) {
    for (const auto& [index, descending] : order) {
      const Cell& a = left[index];
      const Cell& b = right[index];
      if (a != b) return descending && !a.is_null() && !b.is_null() ? b < a : a < b;
    }
    return false;
  });
}

}  // namespace gpuacct
