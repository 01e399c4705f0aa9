#include <algorithm>

#include "gpuacct/base/text.h"
#include "gpuacct/billing/unmatched.h"
#include "gpuacct/catalogue/catalogue.h"
#include "steps.h"

/// Finds mistakes in the table of credits that would give money away.
namespace gpuacct::accounts {
namespace {

/// An exception that is mistyped would give the item away.
void check_items(const Credit& credit, const Bill& bill) {
  if (credit.except_items.empty()) return;
  std::set<Symbol> items;
  for (const Rate& rate : bill.basis.terms.rates.rates())
    items.insert({rate.item, rate.product.value_or(Product()).model});
  for (const OneOff& fee : bill.accounts.tables().charges) items.insert(fee.item);
  for (const Symbol name : credit.except_items) {
    const std::optional<Product> product = catalogue::read_name(name.str()).product;
    if ((product && catalogue::is_listed(*product)) ||
        std::ranges::any_of(items, [&](Symbol item) { return is_same_name(item, name); }))
      continue;
    const auto near = lookalike(name.str(), items);
    bill.notes.add(near ? Notes::Level::incomplete : Notes::Level::warning, {"entry-matches-nothing", credit.origin},
                   fmt::format("{}: except_items: {} is neither an item nor a product{}", credit.origin,
                               quote(name.str()), near ? fmt::format("; did you mean {}?", quote(*near)) : ""));
  }
}

/// What has been drawn is kept under the credit's name, so a renamed credit would start again at its full amount.
void check_not_renamed(const Credit& credit, const Bill& bill) {
  const InvoiceLine* orphan = nullptr;
  if (credit.every == Every::month) return;
  for (const SettledMonth* month : bill.accounts.closed_months()) {
    for (const InvoiceLine& line : month->lines) {
      if (line.kind != LineKind::credit) continue;
      if (is_same_name(credit.name, line.item)) return;
      if (credit.when.overlaps(month->period) && credit.holders.of(line) &&
          credit_named(line.item, bill.accounts.tables().credits) == nullptr)
        orphan = &line;
    }
  }
  if (orphan == nullptr) return;
  bill.notes.incomplete({"credit-renamed", credit.origin},
                        "{0}: {1} drew on the credit {2}, which is no longer in the table; if that is now {3}, give it "
                        "its name back, and if not, keep its entry with an 'until'",
                        credit.origin, bill.accounts.name_of(bill.accounts.month_used(*orphan)),
                        quote(orphan->item.str()), quote(credit.name.str()));
}

}  // namespace

void check_credit(const Credit& credit, const Bill& bill) {
  check_holders(credit, bill);
  check_items(credit, bill);
  check_not_renamed(credit, bill);
}

}  // namespace gpuacct::accounts
