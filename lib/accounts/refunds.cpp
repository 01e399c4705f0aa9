#include <algorithm>
#include <map>
#include <tuple>

#include <utility>
#include "gpuacct/accounts/postings.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "refunded_usage.h"
#include "steps.h"

/// A refund is a month's price with the workload less its price without. So it has the rates, discounts, rounding and
/// payers that were billed, and refunding all of a line's workloads gives back exactly the line.
namespace gpuacct::accounts {
namespace {

class Refunder {
 public:
  Refunder(const Bill& bill, std::vector<const OneOff*> own)
      : bill_(bill), accounts_(bill.accounts), own_(std::move(own)), renamed_(accounts_.source().renamed()) {}

  Lines run_on(Interval month, const PricingBasis& basis, const std::vector<OneOff>& earlier) {
    others_ = earlier;
    search(month, basis, {});
    return std::move(lines_);
  }

  Lines run() {
    find_other_refunds();
    const TimeZone& zone = accounts_.terms().zone;
    const Instant first = std::min(accounts_.source().first_instant(), bill_.month.start);
    for (Interval month = zone.month_of(first); month.start < bill_.month.start; month = zone.month_of(month.end)) {
      const auto may_be_in = [&](const OneOff* refund) {
        return refund->when.overlaps(month) &&
               (!accounts_.is_closed(month) || billed_.contains({month, lower(refund->project.str())}));
      };
      if (std::ranges::none_of(own_, may_be_in)) continue;
      if (accounts_.is_closed(month)) {
        search(month, accounts_.source().closed_basis(month, true), {});
      } else {
        const PricedMonth priced = accounts_.source().price(month);
        search(month, priced.basis, priced.notes);
      }
    }
    search(bill_.month, bill_.basis, {});
    for (const OneOff* refund : own_) conclude(*refund, first);
    return std::move(lines_);
  }

 private:
  struct Found {
    Removed removed;
    std::string refunded_at;  ///< Where some of it has been refunded.
    bool has_lines = false;
  };

  /// A closed month's refunds are taken from its lines, whatever the table says now.
  void find_other_refunds() {
    std::map<std::tuple<Interval, Symbol, Symbol, Symbol, Interval>, Money> closed;
    const auto add = [&](const InvoiceLine& line, Interval carrier) {
      billed_.emplace(accounts_.month_used(line), lower(line.project.str()));
      if (line.kind != LineKind::refund) return;
      const Interval month = line.adjusts.empty() ? carrier : parse_month(line.adjusts, accounts_.terms().zone);
      closed[{month, line.cluster, line.project, line.subject, line.charged}] += line.cost.value_or(Money());
    };
    for (const SettledMonth* month : accounts_.closed_months()) {
      for (const InvoiceLine& line : month->lines) add(line, month->period);
    }
    for (const InvoiceLine& line : bill_.lines) add(line, bill_.month);
    for (const auto& [key, sum] : closed) {
      const auto& [month, cluster, project, workload, when] = key;
      if (month == bill_.month || sum.is_zero()) continue;
      OneOff& other = others_.emplace_back();
      other.origin = "the invoice of " + accounts_.name_of(month);
      std::tie(other.month, other.cluster, other.project, other.refund, other.when) =
          std::tie(month, cluster, project, workload, when);
    }
    for (const OneOff& other : accounts_.tables().charges) {
      if (other.refund.empty() || other.month >= bill_.month || accounts_.is_closed(other.month)) continue;
      others_.emplace_back(other).when = other.when.clip({.end = other.month.end});
    }
  }

  void search(Interval month, const PricingBasis& whole, const Notes& of_month) {
    std::map<std::string, Remaining> by_project;
    std::map<const Remaining*, Lines> priced;
    Notes unused;
    for (const OneOff* refund : own_) {
      const auto [entry, is_new] = by_project.try_emplace(lower(refund->project.str()));
      Remaining& rest = entry->second;
      if (is_new) {
        rest.basis = basis_of_project(whole, refund->project);
        for (const OneOff& other : others_) remove(other, rest, renamed_);
        priced[&rest] = make_invoice(rest.basis, unused);
      }
      Found& found = found_[refund];
      for (const auto& [cluster, usage, by] : rest.gone) {
        if (usage.when.overlaps(refund->when) && is_refunded_by(*refund, *cluster, usage, renamed_))
          found.refunded_at = by->origin;
      }
      const Removed removed = remove(*refund, rest, renamed_);
      if (removed.when.empty()) continue;
      found.removed.when.widen(removed.when);
      found.removed.clusters.insert(removed.clusters.begin(), removed.clusters.end());
      found.removed.is_exact = found.removed.is_exact && removed.is_exact;
      if (!removed.is_exact && of_month.is_incomplete()) report_unknown(*refund, month, of_month.why_incomplete());
      const Lines with = std::exchange(priced[&rest], make_invoice(rest.basis, unused));
      add_lines(*refund, month, removed.when, with, priced[&rest]);
    }
  }

  void add_lines(const OneOff& refund, Interval month, Interval when, const Lines& with, const Lines& without) {
    std::map<LineKey, InvoiceLine> changes;
    std::map<LineKey, Fraction> unpriced;
    for (const auto& [lines, sign] : {std::pair{&with, -1}, {&without, 1}}) {
      for (const InvoiceLine& line : *lines) {
        const LineKey key = parent_key_of(line).after(renamed_);
        if (!line.owed()) unpriced[key] += line.exact_hours * sign;
        const auto [entry, is_new] = changes.try_emplace(key);
        InvoiceLine& change = entry->second;
        if (is_new) {
          const Symbol item(fmt::format("{} (refund of {})", key.item.str(), refund.refund.str()));
          change = amount_line(line, LineKind::refund, bill_.month, item, Money());
          change.cluster = key.cluster;
          std::tie(change.split, change.share, change.product) = std::tie(line.split, line.share, line.product);
          change.parent = {key.item, key.price};
          change.used = month;
          change.charged = when.clip(line.charged);
          change.subject = refund.refund;
          change.source = refund.origin;
          change.note = fmt::format("{}{}billed for {}", refund.reason, refund.reason.empty() ? "" : "; ",
                                    accounts_.name_of(month));
        }
        *change.cost += Money::rounded(line.owed().value_or(0) * sign);
      }
    }
    if (std::ranges::any_of(unpriced, [](const auto& entry) { return !entry.second.is_zero(); }))
      report_unknown(refund, month, "it has no rate");
    for (auto& [key, change] : changes) {
      if (change.cost->is_zero()) continue;
      found_[&refund].has_lines = true;
      lines_.push_back(std::move(change));
    }
  }

  void report_unknown(const OneOff& refund, Interval month, const std::string& why) const {
    bill_.notes.incomplete({"refund-unknown", refund.origin}, "{}: what {} was billed in {} is not known: {}",
                           refund.origin, quote(refund.refund.str()), accounts_.name_of(month), why);
  }

  void conclude(const OneOff& refund, Instant first) {
    const Found& found = found_[&refund];
    const std::string name = quote(refund.refund.str());
    if (found.removed.clusters.size() > 1)
      fail("{}: {} of {} is on several clusters; add its 'cluster'", refund.origin, name, refund.project.str());
    if (found.removed.when.empty() && !found.refunded_at.empty()) {
      fail("{}: {} has been refunded already, by {}; remove this entry", refund.origin, name, found.refunded_at);
    }
    if (found.removed.when.empty()) {
      bill_.notes.incomplete({"refund-unknown", refund.origin},
                             "{}: the project {} has no job, pod or VM {} in the history at hand, so nothing is "
                             "refunded; correct the entry, or give the history of its time",
                             refund.origin, quote(refund.project.str()), name);
    } else if (!found.removed.is_exact && !accounts_.source().has_all_records() && found.removed.when.start <= first &&
               refund.when.start < first) {
      bill_.notes.incomplete(
          {"refund-unknown", refund.origin},
          "{}: {} was already running when the given history begins; give the earlier history, or a 'from'",
          refund.origin, name);
    } else if (!found.has_lines) {
      bill_.notes.warn({"refund-of-nothing", refund.origin},
                       "{}: {} added nothing to what was billed, so nothing is refunded", refund.origin, name);
    }
  }

  const Bill& bill_;
  Accounts& accounts_;
  std::vector<const OneOff*> own_;
  Renamed renamed_;
  std::vector<OneOff> others_;
  std::set<std::pair<Interval, std::string>> billed_;  ///< Each month with each project that has a line for it.
  std::map<const OneOff*, Found> found_;
  Lines lines_;
};

}  // namespace

Lines refunds_of(Interval month, const PricingBasis& basis, const std::vector<OneOff>& entries,
                 const std::vector<OneOff>& earlier, const Bill& bill) {
  std::vector<const OneOff*> own(entries.size());
  std::ranges::transform(entries, own.begin(), [](const OneOff& entry) { return &entry; });
  return Refunder(bill, std::move(own)).run_on(month, basis, earlier);
}

Lines refunds(const Bill& bill) {
  std::vector<const OneOff*> own;
  for (const OneOff& charge : bill.accounts.tables().charges) {
    if (!charge.refund.empty() && charge.month == bill.month) own.push_back(&charge);
  }
  return own.empty() ? Lines() : Refunder(bill, std::move(own)).run();
}

}  // namespace gpuacct::accounts
