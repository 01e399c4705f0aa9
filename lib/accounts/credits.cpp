#include <algorithm>
#include <ranges>
#include <tuple>

#include "gpuacct/accounts/postings.h"
#include "gpuacct/base/text.h"
#include "gpuacct/billing/unmatched.h"
#include "gpuacct/catalogue/catalogue.h"
#include "steps.h"

namespace gpuacct::accounts {
namespace {

/// What one payer still owes for one project.
struct Debt {
  /// That for one item and one stretch of the month.
  struct Part {
    const InvoiceLine* line = nullptr;
    Interval when;
    Money left;
  };

  InvoiceLine head;  ///< It names the project and the payer.
  std::vector<Part> parts;
  Money total;
  Money taken_back;                          ///< By refunds and adjustments of earlier months,
  Instant taken_back_from = distant_future;  ///< the first of which began then.

  void add(const InvoiceLine& line, Interval when, const Money& cost) {
    const auto item = [](const InvoiceLine& each) { return each.parent.item.empty() ? each.item : each.parent.item; };
    const auto same = std::ranges::find_if(parts, [&](const Part& part) {
      return part.when == when && item(*part.line) == item(line) && part.line->product == line.product;
    });
    (same != parts.end() ? *same : parts.emplace_back(Part{&line, when})).left += cost;
    total += cost;
  }
};

using DebtKey = std::tuple<Symbol, Symbol, Payer>;

class Drawer {
 public:
  explicit Drawer(const Bill& bill)
      : bill_(bill),
        accounts_(bill.accounts),
        credits_(accounts_.tables().credits),
        renamed_(accounts_.source().renamed()) {}

  Lines run() {
    gather_debts();
    for (auto& [key, debt] : debts_) give_back(key, debt);
    for (const Credit& credit : credits_) {
      if (!credit.when.overlaps(bill_.month)) continue;
      check_holders(credit, bill_);
      check_items(credit);
      check_not_renamed(credit);
      for (const auto& [holder, dates] : dates_of_holders(credit, bill_)) {
        if (dates.overlaps(bill_.month)) draw(credit, holder, dates);
      }
    }
    return std::move(lines_);
  }

 private:
  [[nodiscard]] DebtKey key_for(const InvoiceLine& line) const {
    const LineKey key = key_of(line).after(renamed_);
    return {key.cluster, key.project, key.payer};
  }

  /// The month is cut where a credit begins or ends, so that none pays for usage outside its dates.
  void gather_debts() {
    std::vector<Instant> cuts;
    for (const Credit& credit : credits_) cuts.insert(cuts.end(), {credit.when.start, credit.when.end});
    std::vector<Money> before(bill_.lines.size());
    for (const Interval stretch : cut_at(bill_.month, cuts)) {
      const std::vector<Money> until = costs_before(bill_.basis, bill_.lines, stretch.end);
      for (std::size_t index = 0; index < until.size(); ++index) {
        if (accrues(bill_.lines[index]))
          debt_of(bill_.lines[index]).add(bill_.lines[index], stretch, until[index] - before[index]);
      }
      before = until;
    }
    for (const InvoiceLine& line : bill_.lines) {
      if (accrues(line) || !line.cost) continue;
      Debt& debt = debt_of(line);
      debt.add(line, bill_.month, *line.cost);
      const Instant start = accounts_.month_used(line).start;
      if (start >= bill_.month.start || !line.cost->is_negative()) continue;
      debt.taken_back -= *line.cost;
      debt.taken_back_from = std::min(debt.taken_back_from, start);
    }
  }

  Debt& debt_of(const InvoiceLine& line) {
    const auto [entry, is_new] = debts_.try_emplace(key_for(line));
    Debt& debt = entry->second;
    if (is_new) debt.head = line;
    debt.head.cluster = std::get<0>(entry->first);
    if (accrues(line)) debt.head.charged.widen(line.charged);
    return debt;
  }

  /// A payer gets back no more than they have paid since the month in question. The rest of a refund or an adjustment
  /// goes back to the credits that paid, the last first.
  void give_back(const DebtKey& key, Debt& debt) {
    if (!debt.total.is_negative() || debt.taken_back.is_zero()) return;
    Money paid;
    Lines draws;
    const auto add_draw = [&](const InvoiceLine& line) {
      const auto same = std::ranges::find_if(draws, [&](const InvoiceLine& each) {
        return each.item == line.item && each.subject == line.subject && each.used == line.used;
      });
      same != draws.end() ? add_line(*same, line) : draws.push_back(line);
    };
    for (const SettledMonth* month : accounts_.months(debt.taken_back_from, bill_.month)) {
      for (const InvoiceLine& line : month->lines) {
        if (key_for(line) != key || !line.cost) continue;
        paid += *line.cost;
        if (line.kind == LineKind::credit) add_draw(line);
      }
      const auto may_have_paid = [&](const Credit& credit) {
        return credit.when.overlaps(month->period) && credit.holders.of(debt.head);
      };
      if (month->why_incomplete.empty() || std::ranges::none_of(credits_, may_have_paid)) continue;
      bill_.notes.incomplete({"earlier-month-unknown", debt.head.project},
                             "{} gets money back for {}, and how much of it a credit paid is not known: {}",
                             debt.head.project.str(), accounts_.name_of(month->period), month->why_incomplete);
    }
    for (const SettledMonth* month : accounts_.closed_months()) {
      for (const InvoiceLine& line :
           month->period.start > bill_.month.start ? std::span(month->lines) : std::span<const InvoiceLine>()) {
        if (line.kind == LineKind::credit && line.cost->is_positive() && key_for(line) == key) add_draw(line);
      }
    }
    Money excess = std::min({debt.taken_back, -debt.total, -(paid + debt.total)});
    for (const InvoiceLine& draw : std::views::reverse(draws)) {
      const Money amount = std::min(excess, -*draw.cost);
      if (!amount.is_positive()) continue;
      InvoiceLine line = amount_line(debt.head, LineKind::credit, bill_.month, draw.item, amount);
      std::tie(line.used, line.charged, line.subject, line.source) =
          std::tie(draw.used, draw.charged, draw.subject, draw.source);
      line.note =
          fmt::format("given back to the credit, which paid for {}", accounts_.name_of(accounts_.month_used(draw)));
      add(std::move(line), sponsor_of(draw));
      debt.total += amount;
      excess -= amount;
    }
  }

  /// As it was when the credit was drawn.
  Symbol sponsor_of(const InvoiceLine& draw) {
    for (const InvoiceLine& line : accounts_.month(accounts_.month_used(draw)).lines) {
      if (line.kind == LineKind::subsidy && line.item == draw.item) return line.payer.institution;
    }
    return {};
  }

  /// Several payers get a credit in proportion to what they owe.
  void draw(const Credit& credit, Symbol holder, Interval dates) {
    const auto is_covered = [&](const Debt::Part& part) {
      return part.when.overlaps(dates) && credit.pays_for(*part.line);
    };
    std::vector<Debt*> debts;
    std::vector<Fraction> weights;
    Money covered;
    Money total;
    for (auto& [key, debt] : debts_) {
      if (credit.holders.of(debt.head) != holder) continue;
      Money own;
      for (const Debt::Part& part : debt.parts) own += is_covered(part) ? part.left : Money();
      own = std::max(Money(), std::min(own, debt.total));
      debts.push_back(&debt);
      weights.push_back(own.amount());
      covered += own;
      total += debt.total;
    }
    if (!std::min(covered, total).is_positive()) return;
    const Interval period = credit.period_of(bill_.month, dates, accounts_.terms().zone);
    const std::optional<Money> drawn = drawn_elsewhere(credit, holder, period, bill_);
    if (!drawn) return;
    Money left = credit.amount - *drawn;
    for (const InvoiceLine& line : lines_) {
      if (is_draw(line, credit, holder) && accounts_.month_used(line).overlaps(period)) left += *line.cost;
    }
    const Money amount = std::min({left, covered, total});
    if (!amount.is_positive()) return;
    const std::vector<Money> shares = amount.divided(weights);
    for (std::size_t index = 0; index < debts.size(); ++index) {
      if (shares[index].is_zero()) continue;
      Debt& debt = *debts[index];
      Money rest = shares[index];
      for (Debt::Part& part : debt.parts) {
        const Money taken = is_covered(part) ? std::clamp(part.left, Money(), rest) : Money();
        part.left -= taken;
        rest -= taken;
      }
      debt.total -= shares[index];
      InvoiceLine line = amount_line(debt.head, LineKind::credit, bill_.month, credit.name, -shares[index]);
      const Interval charged = debt.head.charged.clip(bill_.month).clip(dates);
      line.charged = charged.empty() ? bill_.month.clip(dates) : charged;
      line.subject = holder;
      line.source = credit.origin;
      line.credit_left = left - amount;
      line.note = fmt::format("{} left", line.credit_left->str());
      if (!credit.paid_by.empty()) line.note += "; paid by " + credit.paid_by.str();
      add(std::move(line), credit.paid_by);
    }
  }

  void add(InvoiceLine line, Symbol sponsor) {
    lines_.push_back(line);
    if (sponsor.empty()) return;
    line.kind = LineKind::subsidy;
    line.note = fmt::format("{} on behalf of {}", line.cost->is_negative() ? "paid" : "given back", line.subject.str());
    line.cost = -*line.cost;
    line.payer = {.institution = sponsor};
    line.credit_left.reset();
    lines_.push_back(std::move(line));
  }

  /// An exception that is mistyped would give the item away.
  void check_items(const Credit& credit) const {
    std::set<Symbol> items;
    for (const Rate& rate : bill_.basis.terms.rates.rates())
      items.insert({rate.item, rate.product.value_or(Product()).model});
    for (const OneOff& fee : accounts_.tables().charges) items.insert(fee.item);
    for (const Symbol name : credit.except_items) {
      const std::optional<Product> product = catalogue::read_name(name.str()).product;
      if ((product && catalogue::is_listed(*product)) ||
          std::ranges::any_of(items, [&](Symbol item) { return is_same_name(item, name); }))
        continue;
      const auto near = lookalike(name.str(), items);
      bill_.notes.add(near ? Notes::Level::incomplete : Notes::Level::warning, {"entry-matches-nothing", credit.origin},
                      fmt::format("{}: except_items: {} is no item and no product{}", credit.origin, quote(name.str()),
                                  near ? fmt::format("; did you mean {}?", quote(*near)) : ""));
    }
  }

  /// Draws go by a credit's name, so under a new one it would be whole again.
  void check_not_renamed(const Credit& credit) {
    const InvoiceLine* orphan = nullptr;
    if (credit.every == Every::month) return;
    for (const SettledMonth* month : accounts_.closed_months()) {
      for (const InvoiceLine& line : month->lines) {
        if (line.kind != LineKind::credit) continue;
        const auto has_its_name = [&](const Credit& each) { return is_same_name(each.name, line.item); };
        if (has_its_name(credit)) return;
        if (std::ranges::none_of(credits_, has_its_name) && credit.when.overlaps(month->period) &&
            credit.holders.of(line))
          orphan = &line;
      }
    }
    if (orphan == nullptr) return;
    bill_.notes.incomplete(
        {"credit-renamed", credit.origin},
        "{0}: {1} drew on the credit {2}, which is no longer in the table; if that is now {3}, give it "
        "its name back, and if not, keep its entry with an 'until'",
        credit.origin, accounts_.name_of(accounts_.month_used(*orphan)), quote(orphan->item.str()),
        quote(credit.name.str()));
  }

  const Bill& bill_;
  Accounts& accounts_;
  const std::vector<Credit>& credits_;
  std::map<Symbol, Symbol> renamed_;
  std::map<DebtKey, Debt> debts_;
  Lines lines_;
};

}  // namespace

Lines credits(const Bill& bill) { return Drawer(bill).run(); }

}  // namespace gpuacct::accounts
