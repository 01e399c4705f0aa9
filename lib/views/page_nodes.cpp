#include <algorithm>
#include <array>
#include <span>

#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/names.h"
#include "gpuacct/base/text.h"
#include "gpuacct/views/tiles.h"
#include "page_sections.h"

namespace gpuacct::page {
namespace {

/// In the order of TileState.
constexpr std::array tile_classes{"allocated", "part", "free", "unavailable", "unknown", "shares"};
constexpr std::array tile_words{"allocated",   "partly allocated", "free",
                                "unavailable", "unknown",          "free in shares only"};
constexpr std::int64_t most_tiles_drawn = 64;

/// The products that each project holds on each node.
using Tenants = std::map<std::pair<const Cluster*, std::string>, std::set<std::pair<Symbol, std::string>>>;

Tenants tenants_of(const Overview& overview) {
  Tenants tenants;
  for (const Holder& holder : overview.holders) {
    for (const std::string& host : expand_hostlist(holder.nodes.str()))
      tenants[{holder.cluster, host}].emplace(holder.first().project, product_name(holder.gpu.product));
  }
  return tenants;
}

Fields stock_fields(const Stock& stock) {
  Fields fields;
  put_link(fields, "product", product_name(stock.product));
  std::vector<std::string> all;
  std::vector<std::string> open;
  std::vector<Fields>& tiles = fields.lists["tiles"];
  for (const auto& [use, count, slice] : tiles_of(stock)) {
    const std::string words = use == TileState::shares && stock.is_stranded() ? "free" : name_in(tile_words, use);
    all.push_back(slice.empty() ? fmt::format("{} {}", count, words)
                                : fmt::format("{} x {} {}", count, slice.str(), words));
    if (use == TileState::free || use == TileState::shares || use == TileState::unknown) open.push_back(all.back());
    Fields tile;
    tile.texts["kind"] = name_in(tile_classes, use) + (slice.empty() ? "" : " slice");
    tiles.insert(tiles.end(), static_cast<std::size_t>(std::min(count, most_tiles_drawn)), tile);
  }
  fields.texts.insert({{"words", join(all, ", ")}, {"open", join(open, ", ")}});
  return fields;
}

struct NodeRow {
  Fraction whole;
  Fraction free;
  Fields fields;
};

/// `products` are the values of that filter under which the node is shown with these stocks.
NodeRow node_row(Sheet& sheet, std::span<const Stock> stocks, Scope::Values products, const Tenants& tenants) {
  const Cluster& cluster = *stocks.front().cluster;
  const Node& node = *stocks.front().node;
  Fraction whole;
  Fraction free;
  std::vector<Fields> parts;
  for (const Stock& stock : stocks) {
    whole += stock.counts.free_whole.value_or(0);
    free += stock.counts.free.value_or(0);
    parts.push_back(stock_fields(stock));
  }
  Scope scope{off_or(cluster.name.str()),
              std::move(products),
              {""},
              free_values({.free = free, .free_whole = whole}),
              off_or(node.name.str())};
  if (const auto found = tenants.find({&cluster, node.name.str()}); found != tenants.end()) {
    const bool is_all = stocks.size() > stocks.front().siblings;
    for (const auto& [project, product] : found->second) {
      if (is_all || product == product_name(stocks.front().product)) add_value(scope.projects, project.str());
    }
  }
  sheet.offer(scope);
  Fields row = row_for(cluster.name.str() + "/" + node.name.str(), scope);
  put_link(row, "node", node.name.str());
  put_link(row, "cluster", cluster.name.str());
  row.lists["stocks"] = std::move(parts);
  row.texts.insert({{"stale", sheet.stale_flag(cluster.name)},
                    {"has_whole", flag(whole > 0)},
                    {"closed", node.available       ? ""
                               : node.state.empty() ? "unavailable"
                                                    : node.state.str()},
                    {"reason", without_mail_domains(node.reason)},
                    {"stranded", flag(std::ranges::any_of(stocks, &Stock::is_stranded))}});
  return {whole, free, std::move(row)};
}

}  // namespace

void add_nodes(Sheet& sheet) {
  const Tenants tenants = tenants_of(sheet.overview);
  const std::vector<Stock>& stocks = sheet.overview.stocks;
  std::vector<NodeRow> rows;
  for (auto first = stocks.begin(); first != stocks.end();) {
    const auto end = std::find_if(first, stocks.end(), [&](const Stock& stock) { return stock.node != first->node; });
    const std::span<const Stock> of_node(first, end);
    first = end;
    if (of_node.size() == 1) {
      rows.push_back(node_row(sheet, of_node, off_or(product_name(of_node.front().product)), tenants));
      continue;
    }
    rows.push_back(node_row(sheet, of_node, {""}, tenants));
    for (const Stock& stock : of_node)
      rows.push_back(node_row(sheet, {&stock, 1}, {product_name(stock.product)}, tenants));
  }
  std::ranges::stable_sort(rows, std::greater(), [](const NodeRow& row) { return std::pair(row.whole, row.free > 0); });
  for (NodeRow& row : rows) sheet.fields.lists["nodes"].push_back(std::move(row.fields));
}

}  // namespace gpuacct::page
