#include "gpuacct/accounts/tables.h"

#include <algorithm>
#include <map>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"

namespace gpuacct {
namespace {

constexpr auto payer_fields = {&Payer::pi, &Payer::institution, &Payer::cost_code};

bool is_each(Symbol stated) { return stated.str() == Holders::each; }

template <typename Entry>
void refuse_namesakes(const std::vector<Entry>& entries) {
  std::map<std::string, const Entry*> seen;
  for (const Entry& entry : entries) {
    const auto [first, is_new] = seen.try_emplace(lower(entry.name.str()), &entry);
    if (!is_new) {
      fail("{}: the entry at {} has the name {} too; give each its own", entry.origin, first->second->origin,
           quote(entry.name.str()));
    }
  }
}

}  // namespace

bool is_same_name(Symbol left, Symbol right) {
  const auto folded = [](char c) { return is_letter(c) ? c | ' ' : c; };
  return left == right || std::ranges::equal(left.str(), right.str(), {}, folded, folded);
}

bool Holders::is_for_each() const {
  return std::ranges::any_of(projects, is_each) ||
         std::ranges::any_of(payer_fields, [&](Symbol Payer::* field) { return is_each(payer.*field); });
}

std::optional<Symbol> Holders::of(Symbol project, const Payer& paying) const {
  std::vector<std::string> own;
  const auto matches = [&](Symbol stated, Symbol actual) {
    if (!is_each(stated)) return is_same_name(stated, actual);
    own.push_back(actual.str());
    return !actual.empty();
  };
  if (!projects.empty() && std::ranges::none_of(projects, [&](Symbol stated) { return matches(stated, project); }))
    return std::nullopt;
  for (const auto field : payer_fields) {
    if (!(payer.*field).empty() && !matches(payer.*field, paying.*field)) return std::nullopt;
  }
  // A PI whose address is written in two ways is one holder.
  return own.empty() ? name() : Symbol(is_each(payer.pi) ? lower(join(own, ", ")) : join(own, ", "));
}

std::optional<Symbol> Holders::of(const InvoiceLine& line) const {
  return line.kind == LineKind::subsidy ? std::nullopt : of(line.project, line.payer);
}

Symbol Holders::name() const {
  std::vector<std::string> stated;
  for (const Symbol project : projects) stated.push_back(project.str());
  for (const auto field : payer_fields) {
    if (!(payer.*field).empty()) stated.push_back((payer.*field).str());
  }
  return Symbol(join(stated, ", "));
}

Instant months_after(Instant at, std::int64_t count, const TimeZone& zone) {
  at = zone.month_of(at).start;
  for (; count > 0; --count) at = zone.month_of(at).end;
  return at;
}

Interval Allowance::period_of(Interval month, Interval dates, const TimeZone& zone) const {
  if (every != Every::year) return every == Every::month ? month.clip(dates) : dates;
  const std::string first = dates.start == distant_past ? "01" : zone.format(dates.start, "%m");
  Instant start = month.start;
  while (zone.format(start, "%m") != first) start = zone.month_of(start - 1).start;
  return dates.clip({start, months_after(start, 12, zone)});
}

bool Credit::pays_for(const InvoiceLine& line) const {
  const Symbol item = line.parent.item.empty() ? line.item : line.parent.item;
  return std::ranges::none_of(except_items, [&](Symbol excepted) {
    const std::optional<Product> product = catalogue::read_name(excepted.str()).product;
    return is_same_name(excepted, item) || (product && line.product && product->covers(*line.product));
  });
}

bool AccountTables::bear_on(Interval period) const {
  return std::ranges::any_of(charges, [&](const OneOff& charge) { return charge.month.overlaps(period); }) ||
         std::ranges::any_of(credits, [&](const Credit& credit) { return credit.when.overlaps(period); });
}

void check_tables(const AccountTables& tables) {
  refuse_namesakes(tables.credits);
  refuse_namesakes(tables.budgets);
  std::map<std::pair<std::string, Symbol>, std::vector<const OneOff*>> refunds;
  for (const OneOff& charge : tables.charges) {
    if (charge.refund.empty()) continue;
    std::vector<const OneOff*>& others = refunds[{lower(charge.project.str()), charge.refund}];
    for (const OneOff* other : others) {
      const bool are_apart = !charge.cluster.empty() && !other->cluster.empty() && charge.cluster != other->cluster;
      if (are_apart || !charge.when.overlaps(other->when)) continue;
      fail("{}: {} is refunded at {} too; remove one entry, or give each its own 'from' and 'until'", charge.origin,
           quote(charge.refund.str()), other->origin);
    }
    others.push_back(&charge);
  }
}

}  // namespace gpuacct
