#include "gpuacct/views/page.h"

#include <algorithm>

#include "gpuacct/base/text.h"
#include "page_sections.h"

namespace gpuacct {

std::string_view dashboard_page_html();
std::string_view dashboard_free_html();
std::string_view dashboard_work_html();
std::string_view dashboard_month_html();
std::string_view dashboard_earnings_html();
std::string_view dashboard_amount_html();
std::string_view dashboard_note_html();
std::string_view dashboard_page_css();
std::string_view dashboard_lists_js();
std::string_view dashboard_place_js();
std::string_view dashboard_page_js();

namespace page {
namespace {

using State = SourceHealth::State;

constexpr std::size_t most_months_offered = 120;

/// What the bar at the top says, which stays in view.
void add_status(Sheet& sheet) {
  const Overview& overview = sheet.overview;
  std::vector<std::string> troubles;
  for (const State state : {State::down, State::awaited, State::old}) {
    std::vector<std::string> names;
    for (const SourceHealth& source : overview.sources) {
      if (source.state == state) names.push_back(without_mail_domains(source.label()));
    }
    if (!names.empty())
      troubles.push_back(fmt::format("{} {} {}", abridged(names), names.size() == 1 ? "is" : "are", to_string(state)));
  }
  if (overview.config_fault) troubles.emplace_back("the configuration is broken");
  sheet.fields.texts["status"] = !troubles.empty()        ? join(troubles, "; ")
                                 : overview.is_complete() ? "All current"
                                                          : "Counts are incomplete";
  sheet.fields.texts["status_kind"] = !troubles.empty() ? "bad" : overview.is_complete() ? "good" : "doubt";
  sheet.fields.texts["config_fault"] = overview.config_fault ? without_mail_domains(overview.config_fault->place) : "";
}

void add_sources(Sheet& sheet) {
  for (const SourceHealth& source : sheet.overview.sources) {
    Fields row;
    row.texts = {{"name", without_mail_domains(source.label())},
                 {"state", source.is_current() ? "" : to_string(source.state)},
                 {"verb", source.name == files_source ? "written" : "read"},
                 {"fault", without_mail_domains(source.fault)}};
    if (source.answered) put_time(row, "answered", *source.answered, sheet.overview.zone);
    if (!source.is_current()) sheet.fields.lists["faults"].push_back(row);
    sheet.fields.lists["sources"].push_back(std::move(row));
  }
}

/// Puts each note above the section that it affects: the counts, the holders or the findings.
void add_reading_notes(Sheet& sheet) {
  for (const Notes::Entry& note : sheet.overview.notes.entries()) {
    if (note.code == "source-failed" || note.code == "stale-file") continue;  // These have their alerts.
    const bool is_of_findings = note.code == "findings-may-be-missing" || note.code == "stale-readings";
    const bool is_of_holders = note.code == "no-holdings";
    const char* const list = is_of_findings                     ? "finding_notes"
                             : note.level != Notes::Level::note ? "count_notes"
                             : is_of_holders                    ? "holder_notes"
                                                                : "plain_notes";
    const bool is_of_cluster = std::ranges::count(sheet.overview.clusters, Symbol(note.subject), &Cluster::name) > 0;
    Fields row = row_for(note.text, {is_of_cluster ? off_or(note.subject) : Scope::Values()});
    row.texts.insert(
        {{"text", public_text(note)}, {"level", note.level == Notes::Level::warning ? "warning" : "incomplete"}});
    sheet.fields.lists[list].push_back(std::move(row));
  }
  sheet.fields.texts["has_plain_notes"] = flag(sheet.fields.lists.contains("plain_notes"));
}

/// The latest first.
std::vector<Interval> months_offered(const Sheet& sheet, const std::vector<ShownMonth>& shown) {
  const TimeZone& zone = sheet.overview.zone;
  std::set<Interval> months{sheet.settings.usual_month};
  Instant first = distant_future;
  for (const auto& [month, report] : shown) {
    months.insert(month);
    if (report && sheet.settings.is_served) first = std::min({first, report->first_in_ledger, sheet.overview.at});
  }
  for (Interval month = zone.month_of(sheet.overview.at); month.end > first && months.size() < most_months_offered;
       month = zone.month_of(month.start - 1))
    months.insert(month);
  return {months.rbegin(), months.rend()};
}

Fields month_fields(Interval month, const TimeZone& zone) {
  Fields fields;
  fields.texts = {{"name", zone.format(month.start, "%Y-%m")}, {"title", zone.format(month.start, "%B %Y")}};
  return fields;
}

void add_month(Sheet& sheet, const ShownMonth& shown, const std::vector<Interval>& offered) {
  const TimeZone& zone = sheet.overview.zone;
  const Interval current = zone.month_of(sheet.overview.at);
  Fields heading = month_fields(shown.month, zone);
  Scope::Values when{heading.texts["name"]};
  if (shown.month == sheet.settings.usual_month) when.emplace_back();
  if (shown.month == current) when.emplace_back("current");
  if (shown.month.end == current.start) when.emplace_back("last");
  heading.texts.merge(row_for("", {.months = when}).texts);
  for (const Interval month : offered) {
    if (month.end == shown.month.start) heading.lists["earlier"] = {month_fields(month, zone)};
    if (month.start == shown.month.end) heading.lists["later"] = {month_fields(month, zone)};
  }
  const MonthReport* const report = shown.report.get();
  heading.texts["is_pending"] = flag(report == nullptr);
  if (report != nullptr && !report->missing.empty()) {
    heading.texts["missing"] = without_mail_domains(report->missing);
  } else if (report != nullptr) {
    const bool is_empty = report->has_revenue && report->days.empty();
    // The ledger is up to date, and was last collected before the month began.
    const bool is_early = shown.month == current && report->until == current.start;
    heading.texts.insert({{"is_empty", flag(is_empty && !is_early)},
                          {"is_early", flag(is_empty && is_early)},
                          {"has_forecasts", flag(shown.month == current && !is_early)},
                          {"has_figures", flag(!report->days.empty())},
                          {"currency", report->currency},
                          {"closed", report->closed_at ? zone.date(*report->closed_at) : ""},
                          {"is_open", flag(!report->closed_at && !is_empty)},
                          {"is_of_projects", flag(!report->has_revenue)}});
    if (report->until < shown.month.end) put_time(heading, "until", report->until, zone);
    put_time(heading, "worked_out", report->made, zone);
    add_revenue(sheet, *report, when);
    add_costs(sheet, *report, when);
  }
  sheet.fields.lists["month_headings"].push_back(std::move(heading));
}

std::vector<Fields> options_for(const std::set<std::string>& names) {
  std::vector<std::string> sorted(names.begin(), names.end());
  std::ranges::sort(sorted, natural_less);
  std::vector<Fields> options;
  for (const std::string& name : sorted) {
    if (!name.empty()) options.emplace_back().texts = {{"name", name}};
  }
  return options;
}

const std::map<std::string, std::string_view>& template_parts() {
  static const std::map<std::string, std::string_view> parts{
      {"free.html", dashboard_free_html()},     {"work.html", dashboard_work_html()},
      {"month.html", dashboard_month_html()},   {"page.css", dashboard_page_css()},
      {"lists.js", dashboard_lists_js()},       {"place.js", dashboard_place_js()},
      {"page.js", dashboard_page_js()},         {"earnings.html", dashboard_earnings_html()},
      {"amount.html", dashboard_amount_html()}, {"note.html", dashboard_note_html()}};
  return parts;
}

/// A page that is open when gpuacct is upgraded has to load the new style and script.
std::string template_version() {
  std::string all(dashboard_page_html());
  for (const auto& [name, text] : template_parts()) all += text;
  return fmt::format("{:x}", std::hash<std::string>()(all));
}

}  // namespace

void Sheet::offer(const Scope& scope) {
  clusters.insert(scope.clusters.begin(), scope.clusters.end());
  products.insert(scope.products.begin(), scope.products.end());
  projects.insert(scope.projects.begin(), scope.projects.end());
  clusters.erase("");
}

}  // namespace page

std::string draw_page(const Overview& overview, const std::vector<ShownMonth>& months, const PageSettings& settings) {
  page::Sheet sheet{overview, settings};
  Fields& fields = sheet.fields;
  fields.texts = {{"interval", std::to_string(settings.interval)},
                  {"clock_stopped", page::flag(settings.clock_stopped)},
                  {"is_served", page::flag(settings.is_served)},
                  {"shows_costs", page::flag(settings.shows_costs)},
                  {"expected_files", settings.expected_files},
                  {"version", page::template_version()},
                  {"currency", overview.currency},
                  {"zone", overview.zone.name()}};
  page::put_time(fields, "made", overview.at, overview.zone);
  page::add_status(sheet);
  page::add_sources(sheet);
  page::add_reading_notes(sheet);
  page::add_products(sheet);
  page::add_nodes(sheet);
  page::add_work(sheet);
  const std::vector<Interval> offered = page::months_offered(sheet, months);
  for (const Interval month : offered)
    fields.lists["month_options"].push_back(page::month_fields(month, overview.zone));
  for (const ShownMonth& shown : months) page::add_month(sheet, shown, offered);
  fields.lists["cluster_options"] = page::options_for(sheet.clusters);
  fields.lists["product_options"] = page::options_for(sheet.products);
  fields.lists["project_options"] = page::options_for(sheet.projects);
  return render_html(dashboard_page_html(), std::move(fields), page::template_parts());
}

std::string expected_files_in(std::string_view page) {
  return std::string(before(after(page, R"(<meta name="gpuacct-files" content=")"), "\""));
}

}  // namespace gpuacct
