#include "gpuacct/accounts/balance.h"

#include <algorithm>

#include "gpuacct/base/text.h"
#include "steps.h"

namespace gpuacct {
namespace {

using accounts::Bill;
using accounts::Lines;

/// A month's net charges, and the part of each that falls in a budget's period.
struct Spending {
  Interval month;
  Lines lines;
  std::vector<Money> costs;
  NameIndex names;
};

class Balancer {
 public:
  Balancer(const Bill& bill, bool is_complete)
      : bill_(bill), accounts_(bill.accounts), zone_(accounts_.terms().zone), is_complete_(is_complete) {
    for (const InvoiceLine& line : bill.lines) {
      if (line.kind == LineKind::credit) draws_[lower(line.item.str())].push_back(line);
    }
  }

  std::vector<Balance> run() {
    for (const Credit& credit : accounts_.tables().credits) {
      if (is_in_force(credit, Balance::Kind::credit)) add(credit);
    }
    for (const Budget& budget : accounts_.tables().budgets) {
      if (is_in_force(budget, Balance::Kind::budget)) add(budget);
    }
    return std::move(rows_);
  }

 private:
  Balance& add_row(const Allowance& entry, Balance::Kind kind, Symbol holder, Interval period) {
    Balance& row = rows_.emplace_back();
    std::tie(row.name, row.kind, row.holder, row.period, row.amount) =
        std::tie(entry.name, kind, holder, period, entry.amount);
    row.currency = accounts_.terms().currency;
    for (const std::size_t index : bill_.line_names().candidates(entry.holders, holder)) {
      const InvoiceLine& line = bill_.lines[index];
      if (entry.holders.of(line) == holder) row.users.emplace_back(line.project, line.payer);
    }
    for (const std::size_t index : entry_names_.candidates(entry.holders, holder)) {
      const ProjectEntry& each = accounts_.terms().projects.entries()[index];
      if (entry.holders.of(each.project, each.payer) == holder) row.users.emplace_back(each.project, each.payer);
    }
    for (const Symbol project : entry.holders.projects) row.users.emplace_back(project, entry.holders.payer);
    if (entry.holders.projects.empty()) row.users.emplace_back(Symbol(), entry.holders.payer);
    return row;
  }

  /// An entry that is not in force gets a row that says so.
  bool is_in_force(const Allowance& entry, Balance::Kind kind) {
    if (entry.when.overlaps(bill_.month)) return true;
    add_row(entry, kind, entry.holders.name(), entry.when).note = entry.when.start >= bill_.month.end
                                                                      ? "it begins on " + zone_.date(entry.when.start)
                                                                      : "it ended on " + zone_.date(entry.when.end - 1);
    return false;
  }

  void add_unused(const Allowance& entry, Balance::Kind kind) {
    add_row(entry, kind, entry.holders.name(), entry.period_of(bill_.month, entry.when, zone_)).note =
        "nobody has it this month";
  }

  /// The part of each of a month's net charges that falls in `period`.
  std::vector<Money> costs_in(Interval period, Interval month, const Lines& lines, bool is_adjusted) {
    std::vector<Money> costs;
    for (const InvoiceLine& line : lines) costs.push_back(line.cost.value_or(Money()));
    if (period.clip(month) == month) return costs;
    std::optional<PricingBasis> loaded;
    if (month != bill_.month || accounts_.is_closed(month)) loaded = accounts_.basis_of(month, is_adjusted);
    const PricingBasis& basis = loaded ? *loaded : bill_.basis;
    const accounts::Renamed renamed = accounts_.source().renamed();
    const std::vector<Money> before = accounts::costs_before(basis, lines, period.start, renamed);
    const std::vector<Money> until = accounts::costs_before(basis, lines, period.end, renamed);
    for (std::size_t index = 0; index < lines.size(); ++index) {
      if (accounts::is_for_time(lines[index])) costs[index] = until[index] - before[index];
    }
    return costs;
  }

  /// Worked out once for all the budgets that have this period.
  const std::vector<Spending>& spending_in(Interval period) {
    const auto [known, is_new] = spending_.try_emplace(period);
    for (const auto& [month, billed] :
         is_new ? accounts::lines_by_month(bill_, period.start) : accounts::LinesByMonth()) {
      if (month.start > bill_.month.start) break;
      const auto adjusts = [](const InvoiceLine& line) { return line.cause != Cause::none; };
      Spending& spending = known->second.emplace_back();
      spending.month = month;
      spending.lines = accounts::net_charges(billed, accounts_.source().renamed());
      spending.costs = costs_in(period, month, spending.lines, std::ranges::any_of(billed, adjusts));
      spending.names = NameIndex(spending.lines);
    }
    return known->second;
  }

  /// The holders with a line this month, and those who have drawn on an amount that carries over.
  std::set<Symbol> holders_of(const Credit& credit) {
    if (!credit.holders.is_for_each()) return {credit.holders.name()};
    std::set<Symbol> holders;
    for (const InvoiceLine& line : bill_.lines) {
      if (const auto holder = credit.holders.of(line)) holders.insert(*holder);
    }
    if (credit.every == Every::month) return holders;
    for (const SettledMonth* month : accounts_.closed_months()) {
      for (const InvoiceLine& line : month->lines) {
        if (line.kind == LineKind::credit && is_same_name(line.item, credit.name) && month->period < bill_.month)
          holders.insert(credit.holders.of(line).value_or(line.subject));
      }
    }
    return holders;
  }

  void add(const Credit& credit) {
    const std::size_t first = rows_.size();
    const Lines& draws = draws_[lower(credit.name.str())];
    for (const auto& [holder, dates] : accounts::dates_of_holders(credit, bill_, holders_of(credit))) {
      if (!dates.overlaps(bill_.month)) continue;
      const Interval period = credit.period_of(bill_.month, dates, zone_);
      Balance& row = add_row(credit, Balance::Kind::credit, holder, period);
      std::optional<Money> drawn = accounts::drawn_in_all(credit, holder, period, bill_, draws);
      Money own;
      Money usage;
      for (const InvoiceLine& line : draws) {
        if (line.credit_left && accounts::is_draw(line, credit, holder, accounts_)) {
          own -= *line.cost;
          // A closed month's invoice has set aside what the months that were closed ahead of it drew.
          if (drawn) drawn = credit.amount - *line.credit_left;
        }
      }
      for (const std::size_t index : bill_.line_names().candidates(credit.holders, holder)) {
        const InvoiceLine& line = bill_.lines[index];
        if (accounts::accrues(line) && credit.holders.of(line) == holder && credit.pays_for(line))
          usage += line.cost.value_or(Money());
      }
      row.at_least = drawn.value_or(own);
      if (drawn && is_complete_) conclude(row, std::min(own, usage));
      if (row.forecast) row.forecast = std::min(*row.forecast, std::max(row.amount, row.at_least));
    }
    if (rows_.size() == first) add_unused(credit, Balance::Kind::credit);
  }

  void add(const Budget& budget) {
    accounts::check_holders(budget, bill_);
    const Interval period = budget.period_of(bill_.month, budget.when, zone_);
    std::map<Symbol, std::pair<Money, Money>> used;  // In all, and by this month's usage.
    if (!budget.holders.is_for_each()) used[budget.holders.name()];
    for (const auto& [month, lines, costs, names] : spending_in(period)) {
      for (const std::size_t index : names.candidates(budget.holders)) {
        const auto holder = budget.holders.of(lines[index]);
        if (!holder) continue;
        used[*holder].first += costs[index];
        if (month == bill_.month && accounts::accrues(lines[index])) used[*holder].second += costs[index];
      }
    }
    bool is_known = is_complete_;
    for (const SettledMonth* month : accounts_.months(period.start, bill_.month)) {
      if (month->why_incomplete.empty() || !std::exchange(is_known, false)) continue;
      bill_.notes.incomplete({"earlier-month-unknown", budget.origin},
                             "{}: what {} used of the budget {} is not known: {}", budget.origin,
                             accounts_.name_of(month->period), quote(budget.name.str()), month->why_incomplete);
    }
    for (const auto& [holder, sums] : used) {
      Balance& row = add_row(budget, Balance::Kind::budget, holder, period);
      row.warn_at = budget.warn_at;
      row.at_least = sums.first;
      if (is_known) conclude(row, sums.second);
    }
    if (used.empty()) add_unused(budget, Balance::Kind::budget);
  }

  /// `usage` is what this month's usage has taken so far.
  void conclude(Balance& row, const Money& usage) const {
    row.used = row.at_least;
    const Instant now = std::min(bill_.basis.period.end, row.period.end);
    const Seconds elapsed = row.period.clip({bill_.month.start, now}).length();
    const Money left = row.amount - row.at_least;
    if (!left.is_positive()) {
      row.runs_out = now;
      row.note = left.is_zero() ? "used up" : "exceeded by " + (-left).str();
    }
    if (elapsed == 0) return;
    const Fraction pace = std::max<Fraction>(0, usage.amount()) / elapsed;
    const Instant horizon = row.period.end == distant_future ? bill_.month.end : row.period.end;
    row.forecast = row.at_least + Money::rounded(pace * std::max<Seconds>(0, horizon - now));
    if (!left.is_positive() || pace.is_zero()) return;
    const Fraction seconds = (left.amount() / pace).ceil();
    if (seconds < row.period.end - now) row.runs_out = now + seconds.to_integer();
  }

  const Bill& bill_;
  Accounts& accounts_;
  const TimeZone& zone_;
  bool is_complete_;
  NameIndex entry_names_{accounts_.terms().projects.entries()};
  std::map<std::string, Lines> draws_;  ///< The month's lines of each credit, by its name in lower case.
  std::map<Interval, std::vector<Spending>> spending_;
  std::vector<Balance> rows_;
};

}  // namespace

std::vector<Balance> balances_of(Accounts& accounts, Interval period, const PricedMonth& month, Notes& notes) {
  return Balancer({accounts, period, month.basis, month.lines, notes}, !month.notes.is_incomplete()).run();
}

std::vector<Finding> budget_findings(const std::vector<Balance>& balances, const TimeZone& zone) {
  std::vector<Finding> findings;
  for (const Balance& row : balances) {
    if (row.kind != Balance::Kind::budget || !row.at_least.is_positive() ||
        row.at_least.amount() < row.amount.amount() * row.warn_at)
      continue;
    const bool is_exceeded = row.at_least > row.amount;
    Finding& finding = findings.emplace_back();
    finding.check = Symbol(is_exceeded ? "budget-exceeded" : "budget-near");
    finding.severity = is_exceeded ? Severity::error : Severity::warning;
    // The period is in the subject so that `watch` sends a new message for each month or year.
    finding.subject = fmt::format("{}/{}/{}", row.name.str(), row.holder.str(), zone.date(row.period.start));
    finding.message = fmt::format("{} has used {}{} of {} {} since {}", row.holder.str(), row.used ? "" : "at least ",
                                  row.at_least.str(), row.amount.str(), row.currency, zone.date(row.period.start));
    if (row.runs_out && row.at_least < row.amount)
      finding.message += "; at this month's pace the budget runs out on " + zone.date(*row.runs_out);
    finding.fix = "tell the holder, or raise the amount; 'gpuacct balance' has the figures";
    const auto is_of_another = [&](const auto& user) { return user.first != row.users.front().first; };
    if (!row.users.empty() && std::ranges::none_of(row.users, is_of_another)) finding.project = row.users.front().first;
  }
  return findings;
}

}  // namespace gpuacct
