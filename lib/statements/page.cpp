#include <algorithm>
#include <set>

#include "gpuacct/base/text.h"
#include "gpuacct/base/unicode.h"
#include "gpuacct/output/template.h"
#include "gpuacct/reports/invoice.h"
#include "gpuacct/statements/statement.h"

namespace gpuacct {

std::string_view statement_html();

namespace {

/// `-1,234.50`.
std::string grouped(std::string number) {
  const std::size_t first = number.starts_with('-') ? 1 : 0;
  for (std::size_t at = std::min(number.find('.'), number.size()); at > first + 3;) number.insert(at -= 3, 1, ',');
  return number;
}

std::string amount(const std::optional<Fraction>& money) {
  return money ? grouped(money->decimal(2, 2)) : "not priced";
}

/// `6 Oct 2025`.
std::string date(Instant at, const TimeZone& zone, const std::string& layout = "%e %b %Y") {
  return std::string(trim(zone.format(at, layout)));
}

std::string dates(Interval when, const TimeZone& zone, const std::string& layout = "%e %b") {
  const std::string first = date(when.start, zone, layout);
  const std::string last = date(when.end - 1, zone, layout);
  return first == last ? first : first + " \u2013 " + last;
}

Fields row_of(const InvoiceLine& line, const TimeZone& zone) {
  std::vector<std::string> details;
  if (!line.split.empty()) details.push_back(line.split.str());
  if (line.share != 1) details.push_back((line.share * 100).decimal(6) + "% share");
  if (line.charged != line.period) details.push_back(dates(line.charged, zone));
  // A discount's item says it all.
  if (!line.note.empty() && !contains(line.item.str(), line.note)) details.push_back(line.note);
  return {{{"item", line.item.str()},
           {"details", join(details, " \u00b7 ")},
           {"cost_code", line.payer.cost_code.str()},
           {"hours", line.has_hours() ? grouped(line.hours.exact()) : ""},
           {"rate", line.rate ? grouped(line.rate->per_hour.decimal(20, 2)) : ""},
           {"cost", amount(line.owed())}}};
}

void add_lines(const Statement& statement, const TimeZone& zone, Fields& page) {
  struct Sum {
    std::vector<Fields> rows;
    std::optional<Fraction> cost = Fraction();
    std::optional<Money> left;
  };
  std::map<std::pair<Symbol, Symbol>, Sum> projects;
  std::vector<std::pair<std::pair<Symbol, Symbol>, Sum>> credits;
  std::optional<Fraction> charges = Fraction();
  for (const InvoiceLine& line : statement.lines) {
    if (line.kind != LineKind::credit) {
      Sum& project = projects[{line.project, line.cluster}];
      project.rows.push_back(row_of(line, zone));
      add_known(project.cost, line.owed());
      add_known(charges, line.owed());
      continue;
    }
    const std::pair key(line.item, line.subject);
    const auto same = std::ranges::find_if(credits, [&](const auto& credit) { return credit.first == key; });
    Sum& credit = (same != credits.end() ? *same : credits.emplace_back(key, Sum())).second;
    add_known(credit.cost, line.owed());
    if (line.credit_left) credit.left = line.credit_left;
  }
  for (auto& [name, sum] : projects) {
    Fields& project = page.lists["projects"].emplace_back();
    project.texts = {{"project", name.first.str()}, {"cluster", name.second.str()}, {"subtotal", amount(sum.cost)}};
    project.lists["lines"] = std::move(sum.rows);
  }
  for (const auto& [key, sum] : credits) {
    page.lists["credits"].push_back({{{"credit", key.first.str()},
                                      {"left", sum.left ? amount(sum.left->amount()) : ""},
                                      {"cost", amount(sum.cost)}}});
  }
  page.texts["has_credits"] = credits.empty() ? "" : "yes";
  page.texts["charges"] = amount(charges);
}

/// What each grant pays, if there are several.
void add_cost_codes(const Statement& statement, Fields& page) {
  std::map<Symbol, std::optional<Fraction>> sums;
  for (const InvoiceLine& line : statement.lines)
    add_known(sums.try_emplace(line.payer.cost_code, Fraction()).first->second, line.owed());
  if (sums.size() < 2) return;
  for (const auto& [code, sum] : sums)
    page.lists["cost_codes"].push_back({{{"code", code.str()}, {"cost", amount(sum)}}});
}

/// The least of 1, 2, 4, 6, 8, 10, 20, ... that is no less than `most`.
Fraction top_of_scale(const Fraction& most) {
  for (Fraction power = 1;; power = power * 10) {
    for (const int step : {1, 2, 4, 6, 8}) {
      if (power * step >= most) return power * step;
    }
  }
}

/// The template's plot is 620 units wide and 100 high.
void add_chart(const Statement& statement, Interval month, const TimeZone& zone, Fields& page) {
  Fraction most;
  for (const auto& [start, cost] : statement.cost_by_day) most = std::max(most, cost);
  if (most.is_zero()) return;
  const Fraction top = top_of_scale(most);
  page.texts["scale_top"] = grouped(top.exact());
  page.texts["scale_half"] = grouped((top / 2).exact());
  int number = 0;
  for (Instant at = month.start; at < month.end; at = zone.day_of(at).end, ++number) {
    const auto found = statement.cost_by_day.find(at);
    const Fraction cost = found == statement.cost_by_day.end() ? 0 : found->second;
    const Fraction height = cost / top * 100;
    page.lists["days"].push_back({{{"x", std::to_string(number * 20)},
                                   {"y", (100 - height).decimal(2)},
                                   {"height", height.decimal(2)},
                                   {"day", std::to_string(number + 1)},
                                   {"cost", amount(cost)}}});
  }
}

/// Those that all of its lines have in common, other than the name that it is addressed to.
std::string details_of_payer(const Statement& statement) {
  std::vector<std::string> details;
  for (const auto field : {&Payer::pi, &Payer::institution}) {
    std::set<Symbol> values;
    for (const InvoiceLine& line : statement.lines) values.insert(line.payer.*field);
    const std::string& value = values.begin()->str();
    if (values.size() == 1 && !value.empty() && value != statement.payer) details.push_back(value);
  }
  return join(details, ", ");
}

std::string total_of(const Statement& statement) {
  const std::optional<Money> total = statement.total();
  return amount(total ? std::optional(total->amount()) : std::nullopt);
}

}  // namespace

std::string page_of(const Statement& statement, const Invoice& invoice, Instant now, bool is_complete) {
  const Terms& terms = invoice.basis.terms;
  const TimeZone& zone = terms.zone;
  const Interval month = invoice.basis.period;
  Fields page;
  page.texts = {{"issuer", terms.issuer},
                {"number", statement.number},
                {"payer", statement.payer},
                {"payer_details", details_of_payer(statement)},
                {"month", zone.format(month.start, "%B %Y")},
                {"period", dates(month, zone, "%e %b %Y")},
                {"zone", zone.name()},
                {"issued", date(invoice.closed_at.value_or(now), zone)},
                {"due", invoice.closed_at && terms.due_after ? date(*invoice.closed_at + *terms.due_after, zone) : ""},
                {"draft", invoice.closed_at ? "" : "yes"},
                {"incomplete", is_complete ? "" : "yes"},
                {"currency", terms.currency},
                {"total", total_of(statement)},
                {"is_owed_back", statement.total().value_or(Money()).is_negative() ? "yes" : ""}};
  for (const std::string_view line : split(trim(terms.contact), '\n'))
    page.lists["contact"].push_back({{{"line", std::string(line)}}});
  add_lines(statement, zone, page);
  add_cost_codes(statement, page);
  add_chart(statement, month, zone, page);
  for (const Statement::Workload& each : statement.largest) {
    page.lists["workloads"].push_back({{{"name", each.name},
                                        {"project", each.project.str()},
                                        {"user", each.user.str()},
                                        {"dates", dates(each.when, zone)},
                                        {"gpu_hours", grouped(each.gpu_hours.decimal(2))},
                                        {"cost", amount(each.cost)}}});
  }
  return render_html(statement_html(), page);
}

std::string csv_of(const Statement& statement) {
  return render(invoice_table(statement.lines), {.format = Format::csv});
}

std::string summary_of(const Statement& statement, const Invoice& invoice) {
  const Terms& terms = invoice.basis.terms;
  std::string text = fmt::format("Statement {} for {}\r\n\r\nPayer: {}\r\nTotal: {} {}\r\n", statement.number,
                                 terms.zone.format(invoice.basis.period.start, "%B %Y"), printable(statement.payer),
                                 total_of(statement), terms.currency);
  if (invoice.closed_at && terms.due_after)
    text += fmt::format("Due: {}\r\n", date(*invoice.closed_at + *terms.due_after, terms.zone));
  text += "\r\nThe statement is attached as a page, and its lines as CSV.\r\n\r\n";
  const std::string closing = terms.issuer + "\n" + terms.contact;
  for (const std::string_view line : split(trim(closing), '\n')) text += printable(line) + "\r\n";
  return text;
}

}  // namespace gpuacct
