#include <algorithm>

#include "gpuacct/base/text.h"
#include "page_sections.h"

namespace gpuacct::page {
namespace {

struct CostSum {
  Total gpu_hours;
  Total charges;  ///< Before credits.
  Fraction credit;
  Fraction sponsored;     ///< The part of the credit that a sponsor pays.
  bool is_mixed = false;  ///< A line that is left out may be partly of this product.

  void add(const InvoiceLine& line) {
    if (line.kind == LineKind::subsidy) {
      sponsored += line.owed().value_or(0);
    } else if (line.kind == LineKind::credit) {
      credit -= line.owed().value_or(0);
    } else {
      gpu_hours.add(line.gpu_hours);
      charges.add(line.owed());
    }
  }
  [[nodiscard]] Total to_pay() const { return {charges.known - credit, charges.has_known, charges.has_unknown}; }
};

/// The products that a line may be for. A line for A100 can cover both A100-40GB and A100-80GB.
std::vector<std::string> products_of(const InvoiceLine& line, const MonthReport& report) {
  if (!line.has_hours() || (!line.product && line.gpu_hours == 0)) return {};
  std::vector<std::string> names;
  for (const Revenue& row : report.revenue) {
    const bool may_be = line.product ? row.product && line.product->covers(*row.product) : line.rate || !row.product;
    if (row.cluster->name == line.cluster && may_be) names.push_back(product_name(row.product));
  }
  if (names.empty()) names.push_back(product_name(line.product));
  return names;
}

std::map<Choice, CostSum> cost_sums(Sheet& sheet, const MonthReport& report) {
  std::map<Choice, CostSum> sums;
  for (const InvoiceLine& line : report.costs->lines) {
    const std::vector<std::string> products = products_of(line, report);
    Scope scope{off_or(line.cluster.str()), {""}, off_or(line.project.empty() ? "(no project)" : line.project.str())};
    for (const std::string& product : products) add_value(scope.products, product);
    sheet.offer(scope);
    for (const Choice& choice : scope.choices()) {
      CostSum& sum = sums[choice];
      if (choice.product.empty() || products.size() == 1) {
        sum.add(line);
      } else {
        sum.is_mixed = sum.charges.has_unknown = sum.gpu_hours.has_unknown = true;
      }
    }
  }
  return sums;
}

/// The projects that use a credit or a budget, by their names in lower case.
std::map<std::string, std::string> projects_of(const Balance& balance) {
  std::map<std::string, std::string> projects;
  for (const auto& [project, payer] : balance.users) {
    if (!project.empty() && project.str() != Holders::each)
      projects.emplace(lower(without_mail_domains(project.str())), without_mail_domains(project.str()));
  }
  return projects;
}

/// A credit's or a budget's figures. Its name and holder are left out, since either may be a PI or a grant.
Fields balance_fields(const Balance& balance, const MonthReport& report, const TimeZone& zone) {
  const std::vector<Finding> findings = budget_findings({balance}, zone);
  const std::size_t others = projects_of(balance).size() - 1;
  const Interval period = balance.period;
  std::string dates = period.start == distant_past ? "" : "from " + zone.date(period.start);
  if (period.end != distant_future) dates += " to " + zone.date(period.end - 1);
  const bool is_in_force = period.overlaps(report.month);
  const Total used{balance.at_least.amount(), true, !balance.used};
  const Fraction left = balance.amount.amount() - used.known;
  Fields fields;
  fields.texts = {
      {"what", balance.kind == Balance::Kind::credit ? "Credit" : "Budget"},
      {"amount", money_text(balance.amount.amount())},
      {"dates", period == report.month ? "for the month" : std::string(trim(dates))},
      {"in_force", flag(is_in_force)},
      {"used", used.as_money()},
      {"size", percent_of(used.known, balance.amount.amount())},
      {"left", balance.used && left >= 0 ? money_text(left) : ""},
      {"over", left < 0 ? money_text(-left) : ""},
      {"is_near", flag(!findings.empty() && left >= 0)},
      {"expected", balance.forecast && balance.forecast != balance.used ? money_text(balance.forecast->amount()) : ""},
      {"runs_out", balance.runs_out && left > 0 ? zone.date(*balance.runs_out) : ""},
      {"shared", others > 0 ? counted(others, "other project") : ""}};
  return fields;
}

void add_cost_notes(Sheet& sheet, const MonthReport& report, const Scope::Values& when) {
  std::set<std::string> seen;
  for (const Notes::Entry& note : report.costs->notes.entries()) {
    if (note.level == Notes::Level::note) continue;
    const bool is_of_cluster = sheet.clusters.contains(note.subject);
    const std::string text = public_text_of_month(note);
    if (!seen.insert((is_of_cluster ? note.subject : "") + text).second) continue;
    Fields row = row_for(text, {.clusters = is_of_cluster ? off_or(note.subject) : Scope::Values(), .months = when});
    row.texts.insert({{"text", text}, {"level", note.level == Notes::Level::incomplete ? "incomplete" : "warning"}});
    sheet.fields.lists["cost_notes"].push_back(std::move(row));
  }
}

Fields cost_fields(const Choice& choice, const CostSum& sum, const Scope::Values& when) {
  const Scope::Values projects = choice.project.empty() ? Scope::Values{""} : off_or(choice.project);
  Fields row =
      row_for(choice.project,
              {.clusters = {choice.cluster}, .products = {choice.product}, .projects = projects, .months = when});
  put_link(row, "project", choice.project);
  row.texts.insert({{"gpu_hours", sum.gpu_hours.as_number()},
                    {"charges", sum.charges.as_money()},
                    {"credit", money_text(sum.credit)},
                    {"sponsored", sum.sponsored.is_zero() ? "" : money_text(sum.sponsored)},
                    {"to_pay", sum.to_pay().as_money()},
                    {"is_mixed", flag(sum.is_mixed)},
                    {"is_unpriced", flag(sum.charges.has_unknown && !sum.is_mixed)}});
  return row;
}

/// Each project's credits and budgets, by its name in lower case. A project that has some and no invoice line gets an
/// empty sum.
std::map<std::string, std::vector<Fields>> balances_by_project(Sheet& sheet, const MonthReport& report,
                                                               std::map<Choice, CostSum>& sums) {
  std::set<std::string> billed;
  for (const auto& [choice, sum] : sums) billed.insert(lower(choice.project));
  const std::vector<std::string>& only = sheet.settings.projects;
  std::map<std::string, std::vector<Fields>> balances;
  for (const Balance& balance : report.costs->balances) {
    for (const auto& [folded, project] : projects_of(balance)) {
      if (!only.empty() && !billed.contains(folded) && std::ranges::count(only, project) == 0) continue;
      balances[folded].push_back(balance_fields(balance, report, sheet.overview.zone));
      if (!billed.insert(folded).second) continue;
      sums[{.project = project}];
      sheet.projects.insert(project);
    }
  }
  return balances;
}

}  // namespace

void add_costs(Sheet& sheet, const MonthReport& report, const Scope::Values& when) {
  if (!report.costs) return;
  std::map<Choice, CostSum> sums = cost_sums(sheet, report);
  auto balances = balances_by_project(sheet, report, sums);
  std::map<std::string, Fraction> forecasts;
  for (const auto& [project, amount] : report.costs->forecasts)
    forecasts[without_mail_domains(project.str())] += amount.amount();
  add_cost_notes(sheet, report, when);

  std::vector<std::pair<Choice, CostSum>> order(sums.begin(), sums.end());
  std::ranges::stable_sort(order, std::greater(), [](const auto& entry) { return entry.second.charges.known; });
  const bool is_running = report.made < report.month.end;
  std::vector<Fields> rows;
  std::vector<std::vector<Cell>> cells;
  for (const auto& [choice, sum] : order) {
    Fields row = cost_fields(choice, sum, when);
    if (choice.project.empty()) {
      row.texts.insert({{"currency", report.currency}, {"incomplete", flag(report.costs->notes.is_incomplete())}});
      sheet.fields.lists["cost_totals"].push_back(std::move(row));
      continue;
    }
    // A forecast and a budget are of the whole project.
    const bool is_whole = choice.cluster.empty() && choice.product.empty();
    const auto forecast =
        is_whole && forecasts.contains(choice.project) ? std::optional(forecasts.at(choice.project)) : std::nullopt;
    row.texts["forecast"] = forecast                                                        ? money_text(*forecast)
                            : is_whole && is_running && report.costs->notes.is_incomplete() ? "unknown"
                                                                                            : "";
    if (is_whole) row.lists["balances"] = balances[lower(choice.project)];
    rows.push_back(std::move(row));
    cells.push_back(
        {choice.project, sum.gpu_hours.value(), sum.charges.value(), sum.credit, sum.to_pay().value(), forecast});
  }
  add_ranks(rows, cells);
  std::ranges::move(rows, std::back_inserter(sheet.fields.lists["costs"]));
}

}  // namespace gpuacct::page
