#include <algorithm>
#include <numeric>
#include <tuple>

#include "gpuacct/accounts/postings.h"
#include "gpuacct/base/text.h"
#include "steps.h"

/// A charge is paid by the credits of the month that it is for, whichever invoice it is on. So when an invoice changes
/// an earlier month's charges, that month's draws are worked out again, and the invoice gets the difference.
namespace gpuacct::accounts {
namespace {

/// What one payer still owes for one project.
struct Debt {
  /// The debt for one item in one stretch of the month.
  struct Part {
    const InvoiceLine* line = nullptr;
    Interval when;
    Money left;
  };
  /// What other invoices have drawn for it on one credit.
  struct Drawn {
    Money amount;
    Symbol holder;
  };

  InvoiceLine head;  ///< It names the project and the payer.
  std::vector<Part> parts;
  Money total;
  std::map<Symbol, Drawn> drawn;
  bool has_changed = false;  ///< This invoice changes the debt.

  void add(const InvoiceLine& line, Interval when, const Money& cost) {
    const auto item = [](const InvoiceLine& each) { return each.parent.item.empty() ? each.item : each.parent.item; };
    const auto same = std::ranges::find_if(parts, [&](const Part& part) {
      return part.when == when && item(*part.line) == item(line) && part.line->product == line.product;
    });
    (same != parts.end() ? *same : parts.emplace_back(Part{&line, when})).left += cost;
    total += cost;
  }

  [[nodiscard]] Money drawn_on(const Credit& credit) const {
    return drawn.contains(credit.name) ? drawn.at(credit.name).amount : Money();
  }
};

/// One holder's debts, and how much a credit pays of each.
struct Draw {
  const Credit& credit;
  Symbol holder;
  std::vector<Debt*> debts;
  Interval dates;
  std::vector<Money> shares;
  std::optional<Money> left;

  [[nodiscard]] bool covers(const Debt::Part& part) const {
    return part.when.overlaps(dates) && credit.pays_for(*part.line);
  }
};

Money sum_of(const std::vector<Money>& amounts) { return std::accumulate(amounts.begin(), amounts.end(), Money()); }

std::vector<Money> divide(const Money& amount, const std::vector<Money>& by) {
  std::vector<Fraction> weights(by.size());
  std::ranges::transform(by, weights.begin(), &Money::amount);
  return amount.divided(weights);
}

/// Draws for one month, whose charges are the bill's lines.
class Drawer {
 public:
  /// `lines` gathers the invoice's lines of credits.
  Drawer(const Bill& bill, Lines& lines)
      : bill_(bill),
        accounts_(bill.accounts),
        is_earlier_(bill.month != bill.invoice().month),
        time_(is_earlier_ ? bill.basis.period : bill.month),
        renamed_(accounts_.source().renamed()),
        lines_(lines) {}

  /// `changes` are this invoice's charges for the month, and `billed` has what other invoices drew for it.
  void run(const Lines& changes, const Lines& billed) {
    const std::vector<Credit>& credits = accounts_.credits_of(bill_.month);
    gather_debts(credits);
    for (const InvoiceLine& line : changes) debt_of(line).has_changed = true;
    for (const InvoiceLine& line : billed) {
      if (line.kind != LineKind::credit) continue;
      Debt::Drawn& drawn = debt_of(line).drawn[line.item];
      drawn.amount -= *line.cost;
      drawn.holder = line.subject;
    }
    std::vector<Debt*> all;
    NameIndex names;
    for (auto& [key, debt] : debts_) {
      all.push_back(&debt);
      names.add(debt.head.project, debt.head.payer);
    }
    for (const Credit& credit : credits) {
      if (!credit.when.overlaps(time_)) continue;
      // In an earlier month, a debt may have drawn on the credit under another name.
      std::vector<Debt*> debts;
      for (const std::size_t index : names.candidates(is_earlier_ ? Holders() : credit.holders))
        debts.push_back(all[index]);
      draw_on(credit, debts);
    }
  }

 private:
  /// The month is cut where a credit begins or ends, so that none pays for usage outside its dates.
  void gather_debts(const std::vector<Credit>& credits) {
    std::vector<Instant> cuts;
    for (const Credit& credit : credits) cuts.insert(cuts.end(), {credit.when.start, credit.when.end});
    std::vector<Money> before(bill_.lines.size());
    for (const Interval stretch : cut_at(time_, cuts)) {
      const std::vector<Money> until = costs_before(bill_.basis, bill_.lines, stretch.end, renamed_);
      for (std::size_t index = 0; index < until.size(); ++index) {
        if (is_for_time(bill_.lines[index]))
          debt_of(bill_.lines[index]).add(bill_.lines[index], stretch, until[index] - before[index]);
      }
      before = until;
    }
    for (const InvoiceLine& line : bill_.lines) {
      if (!is_for_time(line) && line.cost) debt_of(line).add(line, time_, *line.cost);
    }
  }

  Debt& debt_of(const InvoiceLine& line) {
    const LineKey key = key_of(line).after(renamed_);
    const auto [entry, is_new] = debts_.try_emplace({key.cluster, key.project, key.payer});
    Debt& debt = entry->second;
    if (is_new) debt.head = line;
    debt.head.cluster = key.cluster;
    if (accrues(line)) debt.head.charged.widen(line.charged);
    return debt;
  }

  /// Where a payer's name was corrected in the credit's entry too, the credit goes on paying for the same project.
  [[nodiscard]] std::optional<Symbol> holder_of(const Debt& debt, const Credit& credit) const {
    if (const auto holder = credit.holders.of(debt.head)) return holder;
    if (debt.drawn.contains(credit.name)) return debt.drawn.at(credit.name).holder;
    const Credit* const present = is_earlier_ ? credit_named(credit.name, accounts_.tables().credits) : nullptr;
    const auto drew_for_its_project = [&](const auto& other) {
      return other.second.head.project == debt.head.project && other.second.drawn.contains(credit.name);
    };
    if (present == nullptr || !debt.has_changed || !present->holders.of(debt.head) ||
        std::ranges::none_of(debts_, drew_for_its_project))
      return std::nullopt;
    return credit.holders.is_for_each() ? present->holders.of(debt.head) : credit.holders.name();
  }

  void draw_on(const Credit& credit, const std::vector<Debt*>& candidates) {
    std::map<Symbol, std::vector<Debt*>> by_holder;
    std::set<Symbol> changed;
    for (Debt* const debt : candidates) {
      const std::optional<Symbol> holder = holder_of(*debt, credit);
      if (holder) by_holder[*holder].push_back(debt);
      if (holder && debt->has_changed) changed.insert(*holder);
    }
    const std::map<Symbol, Interval> dates = dates_of_holders(credit, bill_, changed);
    for (const auto& [holder, debts] : by_holder) {
      const bool has_it = dates.contains(holder) && dates.at(holder).overlaps(bill_.month);
      Draw draw{credit, holder, debts, has_it ? dates.at(holder) : credit.when};
      for (const Debt* debt : debts) draw.shares.push_back(debt->drawn_on(credit));
      if (changed.contains(holder)) share_out(draw, has_it);
      for (std::size_t index = 0; index < debts.size(); ++index) pay(*debts[index], draw.shares[index], draw);
    }
  }

  /// Divides what the credit can pay in proportion to the debts that it covers, whatever each drew before.
  void share_out(Draw& draw, bool may_draw_more) {
    std::vector<Money> covered;
    Money total;
    for (const Debt* debt : draw.debts) {
      Money sum;
      for (const Debt::Part& part : debt->parts) sum += draw.covers(part) ? part.left : Money();
      covered.push_back(std::max(Money(), std::min(sum, debt->total)));
      total += debt->total;
    }
    const Money had = sum_of(draw.shares);
    const Money wanted = std::min(sum_of(covered), total);
    const std::optional<Money> left = may_draw_more && wanted > had ? left_for(draw) : std::nullopt;
    const Money amount = std::max(Money(), std::min(wanted, had + std::max(Money(), left.value_or(Money()))));
    if (left && !is_earlier_) draw.left = *left - amount;
    draw.shares = divide(amount, covered);
  }

  /// What is left of the credit. If it spans several months, its amount may have been edited since this month was
  /// closed.
  [[nodiscard]] std::optional<Money> left_for(const Draw& draw) const {
    const Credit& credit = draw.credit;
    Money amount = credit.amount;
    if (const Credit* const present = credit_named(credit.name, accounts_.tables().credits);
        present != nullptr && present->every == credit.every && credit.every != Every::month)
      amount = credit.every == Every::never ? present->amount : std::min(amount, present->amount);
    const Interval period = credit.period_of(bill_.month, draw.dates, accounts_.terms().zone);
    const std::optional<Money> drawn = drawn_in_all(credit, draw.holder, period, bill_, lines_);
    return drawn ? std::optional(amount - *drawn) : std::nullopt;
  }

  void pay(Debt& debt, const Money& share, const Draw& draw) {
    Money rest = std::max(Money(), share);
    for (Debt::Part& part : debt.parts) {
      const Money taken = draw.covers(part) ? std::clamp(part.left, Money(), rest) : Money();
      part.left -= taken;
      rest -= taken;
    }
    debt.total -= share;
    const Money cost = debt.drawn_on(draw.credit) - share;
    if (cost.is_zero()) return;
    debt.has_changed = true;
    add_lines(debt, cost, draw);
  }

  void add_lines(const Debt& debt, const Money& cost, const Draw& draw) {
    const Symbol sponsor = draw.credit.paid_by;
    InvoiceLine line = amount_line(debt.head, LineKind::credit, bill_.invoice().month, draw.credit.name, cost);
    const Interval charged = debt.head.charged.clip(bill_.month).clip(draw.dates);
    line.used = bill_.month;
    if (is_earlier_) line.adjusts = accounts_.name_of(bill_.month);
    line.charged = charged.empty() ? bill_.month.clip(draw.dates) : charged;
    line.subject = draw.holder;
    line.source = draw.credit.origin;
    line.credit_left = draw.left;
    line.note = draw.left ? fmt::format("{} left", draw.left->str())
                          : fmt::format("{}paid for {}", cost.is_positive() ? "given back to the credit, which " : "",
                                        accounts_.name_of(bill_.month));
    if (!sponsor.empty() && cost.is_negative()) line.note += "; paid by " + sponsor.str();
    lines_.push_back(line);
    if (sponsor.empty()) return;
    line.kind = LineKind::subsidy;
    line.note = fmt::format("{} on behalf of {}", cost.is_negative() ? "paid" : "given back", draw.holder.str());
    if (is_earlier_) line.note += ", for " + accounts_.name_of(bill_.month);
    line.cost = -cost;
    line.payer = {.institution = sponsor};
    line.credit_left.reset();
    lines_.push_back(std::move(line));
  }

  const Bill& bill_;
  Accounts& accounts_;
  bool is_earlier_;
  Interval time_;  ///< The month, in the time zone that its credits have.
  Renamed renamed_;
  std::map<std::tuple<Symbol, Symbol, Payer>, Debt> debts_;
  Lines& lines_;
};

void draw_again(Interval month, const Lines& changes, const Bill& invoice, Lines& lines) {
  Accounts& accounts = invoice.accounts;
  const auto may_have_paid = [&](const Credit& credit) {
    const auto is_its = [&](const InvoiceLine& line) { return credit.holders.of(line).has_value(); };
    return credit.when.overlaps(month) && (accounts.is_closed(month) || std::ranges::any_of(changes, is_its));
  };
  if (std::ranges::none_of(accounts.credits_of(month), may_have_paid)) return;
  if (const std::string& why = accounts.month(month).why_incomplete; !why.empty()) {
    invoice.notes.incomplete({"earlier-month-unknown", accounts.name_of(month)},
                             "money is given back for {}, and how much of it a credit paid is not known: {}",
                             accounts.name_of(month), why);
    return;
  }
  const Lines billed = std::move(lines_by_month(invoice, month.start)[month]);
  const Lines charges = net_charges(billed, accounts.source().renamed());
  const PricingBasis basis = accounts.basis_of(month, true);
  Drawer({accounts, month, basis, charges, invoice.notes, &invoice}, lines).run(changes, billed);
}

}  // namespace

Lines credits(const Bill& bill) {
  LinesByMonth changes;
  for (const InvoiceLine& line : bill.lines) changes[bill.accounts.month_used(line)].push_back(line);
  Lines lines;
  for (const auto& [month, own] : changes) {
    if (month.start < bill.month.start) draw_again(month, own, bill, lines);
  }
  if (bill.accounts.tables().credits.empty()) return lines;
  for (const Credit& credit : bill.accounts.tables().credits) {
    if (credit.when.overlaps(bill.month)) check_credit(credit, bill);
  }
  const Lines& own = changes[bill.month];
  Drawer({bill.accounts, bill.month, bill.basis, own, bill.notes, &bill}, lines).run(own, {});
  return lines;
}

}  // namespace gpuacct::accounts
