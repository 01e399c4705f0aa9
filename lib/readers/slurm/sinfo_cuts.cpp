#include "sinfo_cuts.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "gpuacct/base/text.h"

namespace gpuacct::slurm {
namespace {

using HeadlessRows = std::vector<HeadlessRow>;
using Field = std::string_view HeadlessRow::*;

/// The columns in which a cut changes a count.
constexpr std::array counted_fields{&HeadlessRow::nodes, &HeadlessRow::gres, &HeadlessRow::used};

/// A cell with the spaces on each side of it.
struct SpacedCell {
  std::string_view text;
  std::size_t start = 0;
  std::size_t before = 0;
  std::size_t after = 0;
  bool follows_cell = false;   ///< Only spaces separate it from the cell before it.
  bool precedes_cell = false;  ///< Likewise for the next cell.

  SpacedCell(std::string_view line, std::string_view part)
      : text(part), start(static_cast<std::size_t>(part.data() - line.data())) {
    const std::size_t lead_end = line.substr(0, start).find_last_not_of(' ') + 1;
    const std::size_t next = std::min(line.find_first_not_of(' ', end()), line.size());
    before = start - lead_end;
    after = next - end();
    follows_cell = lead_end > 0 && !contains("|\t", line.substr(lead_end - 1, 1));
    precedes_cell = next < line.size() && !contains("|\t", line.substr(next, 1));
  }

  [[nodiscard]] std::size_t length() const { return text.size(); }
  [[nodiscard]] std::size_t end() const { return start + length(); }
};

std::vector<SpacedCell> column_of(const HeadlessRows& rows, Field field) {
  std::vector<SpacedCell> cells;
  for (const HeadlessRow& row : rows) {
    if (!(row.*field).empty()) cells.emplace_back(row.line, row.*field);
  }
  return cells;
}

template <typename Measure>
bool all_alike(const std::vector<SpacedCell>& cells, const Measure& measure) {
  return std::ranges::adjacent_find(cells, std::not_equal_to(), measure) == cells.end();
}

/// The spaces that the format puts between cells: two if cells of different lengths all have two after them, else one.
std::size_t spaces_between_cells(const HeadlessRows& rows) {
  const bool has_two = std::ranges::any_of(counted_fields, [&](Field field) {
    const auto cells = column_of(rows, field);
    return !all_alike(cells, &SpacedCell::length) &&
           std::ranges::all_of(cells, [](const SpacedCell& each) { return each.precedes_cell && each.after == 2; });
  });
  return has_two ? 2 : 1;
}

/// If shorter cells are padded to the length of the longest, the column has a width. Returns the cells that fill it.
std::vector<std::string_view> cells_filling(const std::vector<SpacedCell>& cells, std::size_t separator) {
  if (all_alike(cells, &SpacedCell::length)) return {};
  const bool pads_after = all_alike(cells, [](const SpacedCell& each) { return each.length() + each.after; });
  const bool pads_before = all_alike(cells, [](const SpacedCell& each) { return each.length() + each.before; });
  std::vector<std::string_view> full;
  for (const SpacedCell& each : cells) {
    if ((pads_after && each.after <= (each.precedes_cell ? separator : 0)) ||
        (pads_before && each.before <= (each.follows_cell ? separator : 0)))
      full.push_back(each.text);
  }
  return full;
}

std::string_view find_full_cell(const HeadlessRows& rows) {
  const std::size_t separator = spaces_between_cells(rows);
  for (const Field field : counted_fields) {
    const auto full = cells_filling(column_of(rows, field), separator);
    if (!full.empty()) return full.front();
  }
  // `idle*`, a node that does not respond, would pass for one that can take jobs.
  const auto states = cells_filling(column_of(rows, &HeadlessRow::state), separator);
  const auto usable = std::ranges::find_if(states, [](std::string_view state) {
    return lower(state) == "idle" || lower(state) == "mix" || lower(state) == "mixed";
  });
  return usable == states.end() ? "" : *usable;
}

/// With -O nothing separates the columns, so `gpu:a100:18` may be `gpu:a100:16`, cut to ten characters, and the 8 of
/// the next column. It is one cell if another row has only padding where its last character stands.
std::string_view find_joined_cells(const HeadlessRows& rows, Field field) {
  const auto is_one_cell = [](const SpacedCell& each) {
    constexpr std::size_t narrowest_column = 8;
    return each.length() <= narrowest_column || each.text.ends_with(')') || each.text.ends_with(']');
  };
  const auto cells = column_of(rows, field);
  std::map<std::size_t, std::size_t> padded_to;  // By where the cell starts.
  for (const SpacedCell& each : cells) {
    if (!is_one_cell(each)) continue;
    std::size_t& end = padded_to.try_emplace(each.start, each.end() + each.after).first->second;
    end = std::min(end, each.end() + each.after);
  }
  const auto joined = std::ranges::find_if(
      cells, [&](const SpacedCell& each) { return !is_one_cell(each) && padded_to[each.start] <= each.end(); });
  return joined == cells.end() ? "" : joined->text;
}

struct ListedGpus {
  std::int64_t count = 0;
  std::set<std::string> types;
};

/// Nothing if an entry for GPUs, shards or MPS lacks its count: `gpu:a10` may be what is left of `gpu:a100:4`.
std::optional<ListedGpus> gpus_listed(std::string_view list) {
  ListedGpus gpus;
  for (const std::string_view item : split_outside(list, ',', '(', ')')) {
    const auto may_be = [&](std::string_view name) { return item.starts_with(name) || name.starts_with(item); };
    if (list.empty() || (!may_be("gpu:") && !may_be("shard:") && !may_be("mps:"))) continue;
    const std::string entry = replace_all(item, "(null)", "");
    const auto fields = split(before(entry, "("), ':');
    if (fields.size() < 2 || fields.back().empty() || !is_digit(fields.back().front())) return std::nullopt;
    if (fields.front() != "gpu") continue;
    const auto count = to_integer(fields.back());
    if (!count) return std::nullopt;
    gpus.count += std::clamp<std::int64_t>(*count, 0, INT32_MAX);
    if (fields.size() == 3 && !fields[1].empty() && fields[1] != "no_consume") gpus.types.insert(lower(fields[1]));
  }
  return gpus;
}

/// A list of GRES that is impossible in itself or beside the other. GresUsed names every type that the node has, even
/// those of which none is in use.
std::string_view impossible_list_in(const HeadlessRow& row) {
  constexpr std::int64_t most_gpus = 64;  // Eight cards in eight slices each.
  const auto gpus = gpus_listed(row.gres);
  const auto used = gpus_listed(row.used);
  if (!used) return row.used;
  if (!gpus || used->count > gpus->count || gpus->count > most_gpus) return row.gres;
  if (gpus->types.empty() || used->types.empty() || gpus->types == used->types) return {};
  return std::ranges::includes(gpus->types, used->types) ? row.used : row.gres;
}

/// A node has one row for each of its partitions, all alike. Rows that differ are several nodes with a cut name.
std::string_view find_contradiction(const HeadlessRows& rows) {
  std::map<std::string_view, const HeadlessRow*> first_rows;
  for (const HeadlessRow& row : rows) {
    if (const std::string_view list = impossible_list_in(row); !list.empty()) return list;
    if (all_digits(row.nodes)) continue;
    const HeadlessRow& first = *first_rows.try_emplace(row.nodes, &row).first->second;
    if (row.nodes.ends_with(',') || first.state != row.state || first.gres != row.gres || first.used != row.used)
      return row.nodes;
  }
  return {};
}

}  // namespace

bool is_padded(std::string_view table) {
  return contains(table, "   ") || (contains(table, "  ") && contains(replace_all(table, "  ", ""), " "));
}

bool fills_padded_column(const HeadlessRow& row) {
  const auto is_joined = [](std::string_view item) {
    return item != "(null)" && (!contains(item, ":") || contains(item.substr(1), "gpu:") || item.ends_with("(null)") ||
                                (contains(item, ")") && !item.ends_with(')') && !contains(item, "(null)")));
  };
  return std::ranges::any_of(counted_fields, [&](Field field) {
    const std::string_view text = row.*field;
    if (text.empty()) return false;
    return SpacedCell(row.line, text).after < 2 ||
           (field != &HeadlessRow::nodes && std::ranges::any_of(split_outside(text, ',', '(', ')'), is_joined));
  });
}

std::string_view find_cut_cell(const std::vector<HeadlessRow>& rows, bool padded) {
  const bool may_touch = padded && !rows.empty() && !contains(rows.front().line, "|");
  for (const Field field : counted_fields) {
    const std::string_view joined = may_touch ? find_joined_cells(rows, field) : "";
    if (!joined.empty()) return joined;
  }
  const std::string_view full = find_full_cell(rows);
  return full.empty() ? find_contradiction(rows) : full;
}

}  // namespace gpuacct::slurm
