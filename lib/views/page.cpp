#include "gpuacct/views/page.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include "gpuacct/base/text.h"
#include "gpuacct/views/tiles.h"
#include "html.h"

namespace gpuacct {

std::string_view dashboard_html();
std::string_view dashboard_css();
std::string_view dashboard_js();

namespace {

using html::escape;

constexpr std::string_view stale_mark = R"( <b class="flag">stale</b>)";

std::string_view name_of(TileState use) {
  constexpr std::array names{"allocated", "part", "free", "unavailable", "unknown"};
  return names.at(static_cast<std::size_t>(use));
}

/// The script turns it into an age.
std::string moment(Instant at) { return fmt::format(R"(<time datetime="{0}" title="{0}">{0}</time>)", rfc3339(at)); }

std::string source_list(const Overview& overview) {
  std::string text;
  for (const SourceHealth& source : overview.sources) {
    text += fmt::format(R"(<li class="{}"><b>{}</b> {}{}</li>)", source.is_up() ? "up" : "down", escape(source.name),
                        source.is_up() ? "" : "down, ",
                        source.answered ? "read " + moment(*source.answered) : "never read");
  }
  return text;
}

std::string faults(const Overview& overview) {
  std::string text;
  for (const SourceHealth& source : overview.sources) {
    if (source.is_up()) continue;
    text += fmt::format(R"(<p class="alert"><b>{} is down.</b> {} <small>{}</small></p>)", escape(source.name),
                        source.answered ? "What is marked stale was read " + moment(*source.answered) + "."
                                        : "Its GPUs are not counted here.",
                        escape(source.fault));
  }
  return text;
}

std::string free_slices(const Overview& overview, const std::string& product) {
  std::map<Symbol, std::int64_t> counts;
  for (const Stock& stock : overview.stocks) {
    if (product_name(stock.product) != product) continue;
    for (const Tiles& tiles : tiles_of(stock)) {
      if (tiles.use == TileState::free && !tiles.slice.empty()) counts[tiles.slice] += tiles.count;
    }
  }
  std::vector<std::string> parts;
  for (const auto& [slice, count] : counts)
    parts.push_back(fmt::format("{}&nbsp;×&nbsp;{}", count, escape(slice.str())));
  return parts.empty() ? "" : "<li><span>Free slices</span><span>" + join(parts, ", ") + "</span></li>";
}

std::string offers(const Overview& overview) {
  std::vector<ProductSum> products = sum_by_product(overview.stocks);
  std::ranges::stable_sort(products, std::greater(), [](const ProductSum& sum) { return sum.counts.free; });
  std::string text;
  for (const auto& [product, counts, by_cluster] : products) {
    std::string places;
    bool stale = false;
    for (const auto& [cluster, there] : by_cluster) {
      stale = stale || overview.is_stale(cluster);
      places += fmt::format("<li><span>{}{}</span><span>{} of {}</span></li>", escape(cluster.str()),
                            overview.is_stale(cluster) ? stale_mark : "", figure(there.free), figure(there.gpus));
    }
    std::string bar;
    for (const Tiles& part : bar_of(counts, 100)) bar += html::segment(name_of(part.use), part.count);
    text += fmt::format(
        R"(<article class="offer{}{}"><h3>{}</h3><p><strong>{}</strong> free of {}{}</p><div class="bar">{}</div>)"
        R"(<small>{} allocated, {} unavailable</small><ul>{}{}</ul></article>)",
        counts.free.value_or(0).is_zero() ? " none" : "", stale ? " stale" : "", escape(product), figure(counts.free),
        figure(counts.gpus), counts.free_whole == counts.free ? "" : " (" + figure(counts.free_whole) + " whole)", bar,
        figure(counts.allocated), figure(counts.unavailable), places, free_slices(overview, product));
  }
  return text.empty() ? R"(<p class="quiet">No GPUs are known.</p>)" : text;
}

std::string cells(const Stock& stock) {
  constexpr std::int64_t most_drawn = 128;
  std::string text;
  std::vector<std::string> words;
  for (const auto& [use, count, slice] : tiles_of(stock)) {
    const std::string what =
        escape(trim(slice.str() + " " + std::string(use == TileState::part ? "partly allocated" : name_of(use))));
    words.push_back(fmt::format("{} × {}", count, what));
    for (std::int64_t index = 0; index < std::min(count, most_drawn); ++index) {
      text += fmt::format(R"(<i class="{}" title="{}">{}</i>)", name_of(use), what,
                          !slice.empty()              ? escape(before(slice.str(), "."))
                          : use == TileState::unknown ? "?"
                                                      : "");
    }
    if (count > most_drawn) text += fmt::format("+{}", count - most_drawn);
  }
  return fmt::format(R"(<small>{}</small><div class="cells" role="img" aria-label="{}">{}</div>)",
                     escape(product_name(stock.product)), join(words, ", "), text);
}

std::string node_map(const Overview& overview) {
  std::string text;
  for (auto stock = overview.stocks.begin(); stock != overview.stocks.end();) {
    const Cluster* const cluster = stock->cluster;
    const bool stale = overview.is_stale(cluster->name);
    text += fmt::format(R"(<div class="cluster{}"><h3>{} <small>{}</small>{}</h3><div class="nodes">)",
                        stale ? " stale" : "", escape(cluster->name.str()), to_string(cluster->platform),
                        stale ? stale_mark : "");
    while (stock != overview.stocks.end() && stock->cluster == cluster) {
      const Node* const node = stock->node;
      text += fmt::format(R"(<div class="node"><h4>{}</h4>)", escape(node->name.str()));
      for (; stock != overview.stocks.end() && stock->node == node; ++stock) text += cells(*stock);
      if (!node->available) {
        text += fmt::format(R"(<small class="reason"><b>{}</b> {}</small>)", escape(node->state.str()),
                            escape(node->reason));
      }
      text += "</div>";
    }
    text += "</div></div>";
  }
  return text;
}

std::string holder_rows(const Overview& overview) {
  const auto aside = [](Symbol name) { return name.empty() ? "" : " <small>" + escape(name.str()) + "</small>"; };
  const auto named = [](Symbol name) { return name.empty() ? "-" : escape(name.str()); };
  std::string text;
  for (const Holder* row : largest_first(overview.holders)) {
    const Holding& first = row->first();
    text += fmt::format(R"(<tr><td>{}{}<td class="n">{}<td>{}{}<td>{}{}{}<td>{}{}<td class="n">{}<td>{})",
                        named(first.project), aside(first.user), figure(row->gpus), escape(owner_name(first)),
                        aside(first.owner.kind), named(row->nodes), aside(row->cluster->name),
                        overview.is_stale(row->cluster->name) ? stale_mark : "", escape(product_name(row->gpu.product)),
                        aside(row->gpu.profile), html::amount(row->cost_per_day, "-"),
                        row->since ? moment(*row->since) : "-");
  }
  return text;
}

std::string finding_list(const Overview& overview) {
  std::string text;
  for (const auto& [cluster, finding] : overview.findings) {
    text += fmt::format(
        R"(<li><b class="flag {0}">{0}</b> <b>{1}</b> <small>{2}, {3}</small>{4}<p>{5}</p><code>{6}</code></li>)",
        to_string(finding.severity), escape(finding.subject), escape(cluster->name.str()), escape(finding.check.str()),
        overview.is_stale(cluster->name) ? stale_mark : "", escape(finding.message), escape(finding.fix));
  }
  return text.empty() ? R"(<li class="quiet">Nothing was found in what was read.</li>)" : text;
}

}  // namespace

std::string draw_page(const Overview& overview, const MonthSoFar& history, const Renewal& renewal) {
  const std::map<std::string_view, std::string> slots{
      {"style", std::string(dashboard_css())},
      {"script", std::string(dashboard_js())},
      {"interval", std::to_string(renewal.interval)},
      {"clock", renewal.clock_stopped ? "stopped" : "running"},
      {"currency", escape(overview.currency)},
      {"made", moment(overview.at)},
      {"sources", source_list(overview)},
      {"faults", faults(overview)},
      {"offers", offers(overview)},
      {"nodes", node_map(overview)},
      {"holders", holder_rows(overview)},
      {"findings", finding_list(overview)},
      {"charts", html::charts(history, overview.zone, overview.currency)},
      {"notes", html::folded_notes("reading-notes", overview.notes)}};
  // One pass, so that a name which looks like a slot stays a name.
  std::string page;
  for (std::string_view rest = dashboard_html(); !rest.empty(); rest = after(after(rest, "{{"), "}}")) {
    page += before(rest, "{{");
    if (contains(rest, "{{")) page += slots.at(before(after(rest, "{{"), "}}"));
  }
  return page;
}

}  // namespace gpuacct
