#include "gpuacct/views/site.h"

#include "gpuacct/output/render.h"
#include "gpuacct/reports/check.h"
#include "gpuacct/reports/holders.h"
#include "gpuacct/reports/inventory.h"
#include "gpuacct/views/metrics.h"

namespace gpuacct {
namespace {

Table sources_table(const std::vector<SourceHealth>& sources) {
  using Kind = Column::Kind;
  return tabulate<SourceHealth>({{{"source", Kind::text}, [](const SourceHealth& s) -> Cell { return s.name; }},
                                 {{"up", Kind::flag}, [](const SourceHealth& s) -> Cell { return s.is_up(); }},
                                 {{"answered", Kind::time}, [](const SourceHealth& s) -> Cell { return s.answered; }},
                                 {{"fault", Kind::text}, [](const SourceHealth& s) -> Cell { return s.fault; }}},
                                sources);
}

}  // namespace

Server::Site site_of(const Overview& overview, const MonthSoFar& history, const Renewal& renewal) {
  const auto json = [](const Table& table) {
    return Server::Document{"application/json", render(table, {.format = Format::json})};
  };
  const bool up = overview.all_up();
  return {{"/", {"text/html; charset=utf-8", draw_page(overview, history, renewal)}},
          {"/inventory.json", json(inventory_table(overview.stocks))},
          {"/holders.json", json(holders_table(overview.holders, overview.currency))},
          {"/findings.json", json(findings_table(overview.findings))},
          {"/sources.json", json(sources_table(overview.sources))},
          {"/revenue.json", history.missing.empty() ? json(history.revenue)
                                                    : Server::Document{"text/plain", history.missing + "\n", 503}},
          {"/metrics", {"text/plain; version=0.0.4; charset=utf-8", overview_metrics(overview)}},
          {"/healthz", {"text/plain", up ? "ok\n" : "a source is down\n", up ? 200 : 503, false}}};
}

}  // namespace gpuacct
