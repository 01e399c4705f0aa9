#include "gpuacct/views/site.h"

#include <algorithm>
#include <array>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/unicode.h"
#include "gpuacct/output/render.h"
#include "gpuacct/reports/check.h"
#include "gpuacct/reports/holders.h"
#include "gpuacct/reports/inventory.h"
#include "gpuacct/reports/invoice.h"
#include "gpuacct/reports/revenue.h"
#include "gpuacct/views/metrics.h"
#include "page_rows.h"
#include "privacy.h"

namespace gpuacct {
namespace {

using Document = Server::Document;

constexpr std::size_t most_documents_kept = 24;
constexpr std::array month_paths{"/", "/revenue.json", "/invoice.json"};
constexpr std::array present_paths{"/inventory.json", "/holders.json",  "/waiting.json", "/findings.json",
                                   "/sources.json",   "/clusters.json", "/metrics"};

Document plain_text(int status, const std::string& text) {
  return {"text/plain; charset=utf-8", printable(text) + "\n", status};
}

Table health_table(const std::vector<SourceHealth>& sources) {
  using Kind = Column::Kind;
  using Row = SourceHealth;
  return tabulate<Row>({{{"source", Kind::text}, [](const Row& s) -> Cell { return s.name; }},
                        {{"up", Kind::flag}, [](const Row& s) -> Cell { return s.is_up(); }},
                        {{"answered", Kind::time}, [](const Row& s) -> Cell { return s.answered; }},
                        {{"fault", Kind::text}, [](const Row& s) -> Cell { return s.fault; }},
                        {{"stale", Kind::flag}, [](const Row& s) -> Cell { return !s.is_current(); }}},
                       sources);
}

Table clusters_table(const std::vector<SourceHealth>& sources) {
  Table table = health_table(sources);
  table.columns.insert(table.columns.begin(), {"cluster"});
  for (std::size_t index = 0; index < sources.size(); ++index) {
    const SourceHealth& source = sources[index];
    table.rows[index].insert(table.rows[index].begin(),
                             source.clusters.size() == 1 ? source.clusters.front().str() : source.label());
  }
  return table;
}

Table present_table(const std::string& path, const Overview& overview) {
  if (path == "/inventory.json") return inventory_table(overview.stocks);
  if (path == "/holders.json") return holders_table(overview.holders, overview.currency);
  if (path == "/waiting.json") return waiting_table(overview.waiting, {}, overview.currency);
  if (path == "/findings.json") return findings_table(overview.findings);
  return path == "/sources.json" ? health_table(whole_sources(overview.sources)) : clusters_table(overview.sources);
}

/// Only the columns that cannot name a payer. A fee or a credit may be named after its grant, so its item is its kind.
Table public_invoice_table(std::vector<InvoiceLine> lines) {
  for (InvoiceLine& line : lines) {
    if (!line.has_hours()) line.item = Symbol(to_string(line.kind));
  }
  Table table = invoice_table(lines);
  table.select({"period_start", "period_end", "cluster", "platform", "project", "item", "product", "gpu_hours", "hours",
                "rate", "cost", "currency", "charge", "adjusts"});
  return table;
}

/// The rows are the same as the commands print, so whether they are complete goes in a header.
Document json_document(const Table& table, bool is_complete) {
  return {"application/json",
          render(table, {.format = Format::json}),
          200,
          {{"Gpuacct-Complete", is_complete ? "1" : "0"}}};
}

}  // namespace

Site::Site(std::shared_ptr<const Overview> overview, PageSettings settings, Months months)
    : overview_(std::move(overview)), settings_(std::move(settings)), months_(std::move(months)) {}

/// /healthz needs no token, so its answer names no source or file.
Document Site::health() const {
  const auto states = [&](SourceHealth::State state) {
    return std::ranges::count(overview_->sources, state, &SourceHealth::state);
  };
  if (std::chrono::steady_clock::now() - made_at_ > std::chrono::seconds(3 * settings_.interval + minute))
    return plain_text(503, "the counts are not being renewed");
  if (states(SourceHealth::State::down) > 0) return plain_text(503, "a source is down");
  if (states(SourceHealth::State::awaited) > 0) return plain_text(503, "the sources have not answered yet");
  if (states(SourceHealth::State::old) > 0) return plain_text(503, "a file is stale");
  return overview_->config_fault ? plain_text(503, "the configuration cannot be used") : plain_text(200, "ok");
}

Document Site::of_month(const std::string& path, const MonthReport* report) const {
  if (report == nullptr) {
    Document busy = plain_text(503, "the month is being worked out; ask again");
    busy.headers["Retry-After"] = "5";
    return busy;
  }
  if (!report->missing.empty()) return plain_text(503, without_mail_domains(report->missing));
  const bool is_configured = !overview_->config_fault;
  if (path == "/revenue.json") {
    if (!report->has_revenue) return plain_text(503, "unsold hours belong to no project");
    return json_document(without_mail_domains(revenue_table(report->revenue, report->currency)),
                         is_configured && !report->notes.is_incomplete());
  }
  const ProjectCosts& costs = *report->costs;
  if (costs.failed) return plain_text(503, "the invoice cannot be made; 'gpuacct invoice' says why");
  return json_document(without_mail_domains(public_invoice_table(costs.lines)),
                       is_configured && !costs.notes.is_incomplete());
}

Document Site::make(const std::string& path, const ShownMonth& month) const {
  if (path == "/") return {"text/html; charset=utf-8", draw_page(*overview_, {month}, settings_)};
  if (path == "/metrics") return {"text/plain; version=0.0.4; charset=utf-8", overview_metrics(*overview_)};
  if (std::ranges::count(month_paths, path) > 0) return of_month(path, month.report.get());
  Document rows = json_document(without_mail_domains(present_table(path, *overview_)), overview_->is_complete());
  std::vector<std::string> stale;
  for (const SourceHealth& source : overview_->sources) {
    if (!source.is_current()) stale.push_back(page::url_word(source.label()));
  }
  if (!stale.empty()) rows.headers["Gpuacct-Stale"] = join(stale, ",");
  return rows;
}

Document Site::answer(const Server::Request& request) {
  const std::string& path = request.path;
  if (path == Server::health_path) return health();
  if (path == "/invoice.json" && !settings_.shows_costs)
    return plain_text(404, "the invoice is served only with --costs");
  ShownMonth month;
  if (std::ranges::count(month_paths, path) > 0) {
    const auto named = request.query.find("month");
    try {
      month.month =
          named == request.query.end() || named->second.empty() ? settings_.usual_month : months_.named(named->second);
    } catch (const Error&) {
      return plain_text(400, "a month is written as 2025-10, last or current");
    }
    if (month.month.start > overview_->at && month.month != settings_.usual_month)
      return plain_text(404, "that month has not begun");
    // The page waits only briefly for a month, since its script asks again.
    month.report = months_.report(month.month, path == "/" ? 5 : minute);
  } else if (std::ranges::count(present_paths, path) == 0) {
    return plain_text(404, "there is no such page");
  }
  const std::scoped_lock lock(mutex_);
  const std::pair key(path, month.month);
  if (const auto found = made_.find(key); found != made_.end() && found->second.report == month.report)
    return found->second.document;
  if (made_.size() == most_documents_kept) made_.clear();
  Document document = make(path, month);
  made_[key] = {month.report, document};
  return document;
}

}  // namespace gpuacct
