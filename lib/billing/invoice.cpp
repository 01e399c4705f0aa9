#include "gpuacct/billing/invoice.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <set>
#include <tuple>
#include <unordered_map>

#include "doubts.h"
#include "gpuacct/base/text.h"
#include "gpuacct/billing/charges.h"
#include "gpuacct/catalogue/catalogue.h"
#include "gpuacct/products/fallbacks.h"
#include "guesses.h"
#include "hours.h"

namespace gpuacct {
namespace {

constexpr std::string_view unbilled_note = "not billable";

/// A project's charges are added up whole, and shared afterwards.
using WholeLine = std::pair<LineKey, const Stakes*>;

struct LineHash {
  std::size_t operator()(const WholeLine& line) const {
    return hash_of(line.first.project.id(), line.first.split.id(), line.first.item.id());
  }
};

/// A part of the price that is given back, and why.
struct Rebate {
  Fraction part;
  LineKind kind;
  Symbol waived;

  static Rebate of(const Relief& relief) {
    return relief.billable ? Rebate{relief.discount, LineKind::discount}
                           : Rebate{1, LineKind::not_billable, relief.waived};
  }
  [[nodiscard]] std::string note() const {
    if (kind == LineKind::discount) return fmt::format("discount of {}%", (part * 100).decimal(6));
    return waived.empty() ? std::string(unbilled_note) : "waived: " + waived.str();
  }
  [[nodiscard]] Symbol item(Symbol parent) const { return Symbol(fmt::format("{} ({})", parent.str(), note())); }
  friend auto operator<=>(const Rebate&, const Rebate&) = default;
};

/// The running totals of one line.
struct Tally {
  Payer payer;
  const Rate* rate = nullptr;
  Hours hours;
  std::optional<Fraction> gpu_seconds = Fraction();
  std::set<std::optional<Product>> products;
  std::set<std::string> notes;
  std::map<Rebate, Hours> relieved;
  bool any_billable = false;
  bool service_units = false;
};

std::string note_on(const Charge& charge) {
  const Rate* const rate = charge.quote.rate;
  const Rate* const rival = charge.quote.rival;
  const Gpu& gpu = charge.share->gpu;
  if (charge.lacks == Lack::billing) return "unpriced: the job has no billing=";
  if (rate == nullptr && charge.quote.of_qos != nullptr) return "unpriced: the QOS is unknown";
  if (rate != nullptr && rate->for_any_work && rival == nullptr) return "";
  if (rate == nullptr && !gpu.worth) return "unpriced: the size of a unit is unknown, and no rate has its profile";
  if (!gpu.product) return rate == nullptr ? "unpriced: the product is unknown" : "product unknown; priced as any GPU";
  if (rival != nullptr && rival->product) {
    return fmt::format("{}the product is known only as {}; it may be {}, which costs {}",
                       rate == nullptr ? "unpriced: " : "", gpu.product->name.str(), rival->product->name.str(),
                       rival->price.per_hour.decimal(12));
  }
  return rate == nullptr ? "unpriced: no rate applies" : "";
}

void add_charge(Tally& tally, const Charge& charge) {
  tally.payer = charge.payer;
  tally.hours.add(charge);
  tally.any_billable = tally.any_billable || charge.relief.billable;
  if (const Rate* rate = charge.quote.rate) {
    tally.service_units = tally.service_units || rate->cpus || rate->memory || rate->gpus > 1 || rate->per_billing;
    if (tally.rate == nullptr || rate < tally.rate) tally.rate = rate;
  }
  if (!charge.relief.billable || !charge.relief.discount.is_zero())
    tally.relieved[Rebate::of(charge.relief)].add(charge);
  if (charge.share == nullptr) return;
  add_known(tally.gpu_seconds, charge.share->gpu.cards(charge.share->units * charge.billed()));
  tally.products.insert(charge.share->gpu.product);
  if (std::string note = note_on(charge); !note.empty()) tally.notes.insert(std::move(note));
}

std::optional<Product> common_to(const std::set<std::optional<Product>>& products) {
  std::optional<Product> shared = products.empty() ? std::nullopt : *products.begin();
  for (const auto& product : products) shared = catalogue::common(shared, product);
  return shared;
}

/// True if the charge, whose item is `own`, is on the lines of `item`.
bool bears_on(Symbol item, const Charge& charge, Symbol own) {
  const Relief& relief = charge.relief;
  if (item == own || (relief.billable && relief.discount.is_zero())) return item == own;
  return item == Rebate::of(relief).item(own);
}

/// Lines that take back a part of a priced line. Their hours never add up to more than its own.
void add_relief(const InvoiceLine& charged, const Price& price, const Tally& tally, std::vector<InvoiceLine>& lines) {
  Fraction hours_left = charged.hours;
  for (const auto& [rebate, time] : std::views::reverse(tally.relieved)) {
    InvoiceLine& line = lines.emplace_back(charged);
    line.kind = rebate.kind;
    line.parent = {charged.item, price};
    line.note = rebate.note();
    line.item = rebate.item(charged.item);
    line.gpu_hours = 0;  // The GPU-hours are counted on the usage line.
    line.hours = std::min(hours_left, time.rounded());
    line.exact_hours = time.exact();
    line.charged = time.terms_hold().clip(charged.period);
    hours_left -= line.hours;
    line.rate = Price{-price.per_hour * rebate.part};
    line.cost = Money::charge(line.hours, *line.rate);
  }
}

/// The line itself, and those that take back a part of it.
std::vector<InvoiceLine> lines_of(const LineKey& key, Tally& tally, Platform platform, Interval period,
                                  const std::string& currency) {
  if (!key.price && !tally.any_billable) tally.notes.emplace(unbilled_note);
  InvoiceLine line{.period = period,
                   .cluster = key.cluster,
                   .platform = platform,
                   .project = key.project,
                   .split = key.split,
                   .payer = tally.payer,
                   .item = key.item,
                   .billable = key.price || tally.any_billable,
                   .product = common_to(tally.products),
                   .service_units = tally.service_units,
                   .exact_hours = tally.hours.exact(),
                   .hours = tally.hours.rounded(),
                   .rate = key.price,
                   .currency = currency,
                   .note = join(tally.notes, "; "),
                   .used = period,
                   .charged = tally.hours.terms_hold().clip(period)};
  if (tally.rate != nullptr) line.source = tally.rate->origin;
  if (tally.gpu_seconds) line.gpu_hours = to_hours(*tally.gpu_seconds);
  if (key.price) line.cost = Money::charge(line.hours, *key.price);
  std::vector<InvoiceLine> lines{line};
  if (key.price) add_relief(line, *key.price, tally, lines);
  return lines;
}

/// If a payer's share stays the same while other payers change, that payer gets one line for the whole time.
void add_lines(std::vector<std::pair<WholeLine, Tally>>& tallies, Platform platform, Interval period,
               const std::string& currency, std::vector<InvoiceLine>& lines) {
  std::map<LineKey, std::vector<InvoiceLine>> by_parent;
  for (auto& [whole, tally] : tallies) {
    const auto& [key, stakes] = whole;
    for (const InvoiceLine& line : lines_of(key, tally, platform, period, currency)) {
      for (InvoiceLine& share : shares_of(line, stakes_of(line.payer, stakes))) {
        std::vector<InvoiceLine>& family = by_parent[parent_key_of(share)];
        const auto same = std::ranges::find(family, share.item, &InvoiceLine::item);
        same != family.end() ? add_line(*same, share) : family.push_back(std::move(share));
      }
    }
  }
  for (auto& [key, family] : by_parent) std::ranges::move(family, std::back_inserter(lines));
}

void invoice_cluster(const Cluster& cluster, Interval period, const Terms& terms, Filter& filter, Symbol item,
                     std::vector<InvoiceLine>& lines, Notes& notes) {
  std::unordered_map<WholeLine, Tally, LineHash> by_key;
  Fallbacks fallbacks;
  Doubts doubts(cluster, terms);
  each_charge(cluster, period, terms, filter, [&](const Charge& charge) {
    if (charge.billed() == 0) return;
    if (charge.is_only_a_doubt()) return doubts.record(charge, {});
    const LineKey key = key_of(cluster.name, charge);
    add_charge(by_key[{key, charge.stakes}], charge);
    if (!item.empty() && !bears_on(item, charge, key.item)) return;
    doubts.record(charge, key.item);
    if (charge.share == nullptr) return;
    const Gpu& gpu = charge.share->gpu;
    const bool is_in_doubts = !key.price && charge.relief.billable && (!gpu.product || !gpu.worth);
    if (!is_in_doubts) fallbacks.record(charge.usage->nodes, gpu);
  });
  fallbacks.report(cluster.name, Notes::Level::note, notes);
  std::vector<std::pair<WholeLine, Tally>> tallies(std::make_move_iterator(by_key.begin()),
                                                   std::make_move_iterator(by_key.end()));
  std::ranges::sort(tallies, {},
                    [](const auto& tally) { return std::pair(tally.first.first, tally.second.hours.terms_hold()); });
  if (!terms.split_by.empty() && !tallies.empty() &&
      std::ranges::all_of(tallies, [](const auto& tally) { return tally.first.first.split.empty(); })) {
    notes.warn({"split-label-missing", cluster.name}, "{}: no workload has {}", cluster.name.str(),
               terms.split_by == "user"
                   ? "a user, so nothing is split"
                   : fmt::format("the label {}, so nothing is split; the history needs kube_pod_labels with that label",
                                 quote(terms.split_by)));
  }
  const auto goes_unbilled = [&](const Usage& usage) {
    return usage.stopped && terms.stopped_unbilled.overlap(usage.when.clip(period)) > 0;
  };
  if (std::ranges::any_of(cluster.history.usage, goes_unbilled))
    notes.note({"stopped-time-not-billed", cluster.name},
               "{}: the time for which VMs were stopped is not billed, as configured", cluster.name.str());

  add_lines(tallies, cluster.platform, period, terms.currency, lines);
  doubts.report(notes);
  report_guesses(cluster, period, terms, filter, notes);
}

}  // namespace

std::vector<InvoiceLine> make_invoice(const PricingBasis& basis, Notes& notes) {
  const catalogue::InUse catalogue(basis.terms.catalogue);
  Filter everything;
  return make_invoice(basis.clusters, basis.period, basis.terms, everything, notes);
}

std::vector<InvoiceLine> make_invoice(std::span<const Cluster> clusters, Interval period, const Terms& terms,
                                      Filter& filter, Notes& notes, Symbol item) {
  std::vector<InvoiceLine> lines;
  for (const Cluster& cluster : clusters) invoice_cluster(cluster, period, terms, filter, item, lines, notes);
  return lines;
}

}  // namespace gpuacct
