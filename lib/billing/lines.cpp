#include <array>
#include <set>
#include <tuple>

#include "gpuacct/base/names.h"
#include "gpuacct/billing/invoice.h"

/// What tells lines apart, and the names of their kinds.
namespace gpuacct {
namespace {

constexpr std::array kind_names{"usage", "discount", "not-billable", "fee", "refund", "credit", "subsidy"};
constexpr std::array cause_names{"", "late-data", "correction"};

Symbol item_of(const Charge& charge) {
  if (charge.quote.rate != nullptr) return charge.quote.rate->item;
  const Gpu& gpu = charge.share->gpu;
  const std::string name = gpu.product ? gpu.product->name.str() : "unknown GPU";
  return Symbol(gpu.worth ? name : name + " " + gpu.profile.str());
}

Payer without_id(Payer payer) {
  payer.project_id = {};
  return payer;
}

}  // namespace

std::string charge_of(const InvoiceLine& line) {
  if (line.cause != Cause::none) return "adjustment";
  return to_string(line.kind == LineKind::subsidy ? LineKind::fee : line.kind);
}

std::optional<Fraction> InvoiceLine::owed() const {
  if (cost) return cost->amount();
  return billable ? std::nullopt : std::optional(Fraction());
}

LineKey LineKey::after(const std::map<Symbol, Symbol>& renamed) const {
  LineKey key = *this;
  if (const auto present = renamed.find(cluster); present != renamed.end()) key.cluster = present->second;
  return key;
}

LineKey key_of(Symbol cluster, const Charge& charge) {
  const Rate* const rate = charge.quote.rate;
  const std::optional<Price> price = rate != nullptr ? std::optional(rate->price) : std::nullopt;
  return {cluster, charge.usage->project, charge.split, item_of(charge), price, without_id(charge.payer)};
}

LineKey key_of(const InvoiceLine& line) {
  return {line.cluster, line.project, line.split, line.item, line.rate, without_id(line.payer), line.share};
}

LineKey key_of(Symbol cluster, const Charge& charge, const Stake& stake) {
  LineKey key = key_of(cluster, charge);
  key.payer = without_id(stake.payer);
  key.share = stake.share;
  return key;
}

LineKey parent_key_of(const InvoiceLine& line) {
  LineKey key = key_of(line);
  if (line.has_hours() && line.kind != LineKind::usage)
    std::tie(key.item, key.price) = std::tie(line.parent.item, line.parent.rate);
  return key;
}

std::vector<std::string> filter_lines(std::vector<InvoiceLine>& lines, const std::map<Symbol, Symbol>& renamed,
                                      Filter& filter) {
  std::set<std::string> mixed;
  std::erase_if(lines, [&](const InvoiceLine& line) {
    const bool by_its_name = filter.keeps_cluster(line.cluster);
    if (!(filter.keeps_cluster(key_of(line).after(renamed).cluster) || by_its_name) ||
        !filter.keeps_project(line.project))
      return true;
    if (!line.has_hours()) return !filter.values().products.empty();
    // An unpriced line is of one product, and a line without GPU-hours is a discount or has no GPUs.
    if (line.rate && line.gpu_hours != 0 && !filter.can_judge(line.product)) mixed.insert(line.item.str());
    return !filter.keeps_product(line.product);
  });
  return {mixed.begin(), mixed.end()};
}

std::string to_string(LineKind kind) { return name_in(kind_names, kind); }

LineKind parse_line_kind(std::string_view name) { return named<LineKind>(kind_names, name, "a kind of invoice line"); }

std::string to_string(Cause cause) { return name_in(cause_names, cause); }

Cause parse_cause(std::string_view name) { return named<Cause>(cause_names, name, "the cause of an adjustment"); }

}  // namespace gpuacct
