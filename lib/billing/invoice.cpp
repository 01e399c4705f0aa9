#include "gpuacct/billing/invoice.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <set>
#include <tuple>
#include <unordered_map>

#include "doubts.h"
#include "gpuacct/base/names.h"
#include "gpuacct/base/text.h"
#include "gpuacct/billing/charges.h"
#include "gpuacct/catalogue/catalogue.h"
#include "gpuacct/products/fallbacks.h"
#include "guesses.h"

namespace gpuacct {
namespace {

constexpr std::string_view unbilled_note = "not billable";
constexpr std::array kind_names{"usage", "discount", "not-billable"};
constexpr std::array cause_names{"", "late-data", "correction"};

/// Adds up time exactly, and rounds it once.
class Hours {
 public:
  void add(const Charge& charge, Rounding rounding) {
    if (rounding == Rounding::up_per_workload) {
      const Usage& usage = *charge.usage;
      by_workload_[{usage.uid.empty() ? usage.workload.view() : std::string_view(usage.uid.str()), charge.part,
                    charge.units.count}] += charge.billed();
    }
    seconds_by_units_[charge.units.count] += charge.billed();
  }

  [[nodiscard]] Fraction exact() const {
    Fraction unit_seconds;
    for (const auto& [units, seconds] : seconds_by_units_) unit_seconds += units * seconds;
    return to_hours(unit_seconds);
  }
  [[nodiscard]] Fraction rounded(Rounding rounding) const {
    Fraction hours = rounding == Rounding::up_per_workload ? 0 : exact();
    for (const auto& [workload, seconds] : by_workload_)
      hours += to_hours(seconds).ceil() * std::get<Fraction>(workload);
    return rounding == Rounding::up ? hours.ceil() : hours.rounded(4);
  }

 private:
  std::map<Fraction, Seconds> seconds_by_units_;
  /// Shares that a workload holds at once each have their own elapsed time.
  std::map<std::tuple<std::string_view, std::size_t, Fraction>, Seconds> by_workload_;
};

struct LineHash {
  std::size_t operator()(const LineKey& key) const { return hash_of(key.project.id(), key.split.id(), key.item.id()); }
};

/// A line in the making.
struct Tally {
  Payer payer;
  Hours hours;
  std::optional<Fraction> gpu_seconds = Fraction();
  std::set<std::optional<Product>> products;
  std::set<std::string> notes;
  /// The time for which a part of the price is given back, by that part and its cause.
  std::map<std::pair<Fraction, LineKind>, Hours> relieved;
  bool any_billable = false;
  bool service_units = false;
};

std::string note_on(const Charge& charge) {
  const Rate* const rate = charge.quote.rate;
  const Rate* const rival = charge.quote.rival;
  const Gpu& gpu = charge.share->gpu;
  if (rate == nullptr && !gpu.worth) return "unpriced: the size of a unit is unknown, and no rate has its profile";
  if (!gpu.product) return rate == nullptr ? "unpriced: the product is unknown" : "product unknown; priced as any GPU";
  if (rival != nullptr && rival->product) {
    return fmt::format("{}the product is known only as {}; it may be {}, which costs {}",
                       rate == nullptr ? "unpriced: " : "", gpu.product->name.str(), rival->product->name.str(),
                       rival->price.per_hour.decimal(12));
  }
  return rate == nullptr ? "unpriced: no rate applies" : "";
}

void add(Tally& tally, const Charge& charge, Rounding rounding) {
  tally.payer = charge.payer;
  tally.hours.add(charge, rounding);
  tally.any_billable = tally.any_billable || charge.relief.billable;
  if (const Rate* rate = charge.quote.rate)
    tally.service_units = tally.service_units || rate->cpus || rate->memory || rate->gpus > 1;
  if (!charge.relief.billable) {
    tally.relieved[{1, LineKind::not_billable}].add(charge, rounding);
  } else if (!charge.relief.discount.is_zero()) {
    tally.relieved[{charge.relief.discount, LineKind::discount}].add(charge, rounding);
  }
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

std::string note_on_relief(LineKind kind, const Fraction& part) {
  return kind == LineKind::discount ? fmt::format("discount of {}%", (part * 100).decimal(6))
                                    : std::string(unbilled_note);
}

Symbol relief_item(Symbol parent, LineKind kind, const Fraction& part) {
  return Symbol(fmt::format("{} ({})", parent.str(), note_on_relief(kind, part)));
}

/// True if the charge, which is of `own`, is on the lines of `item`.
bool bears_on(Symbol item, const Charge& charge, Symbol own) {
  const Relief& relief = charge.relief;
  if (item == own || (relief.billable && relief.discount.is_zero())) return item == own;
  return item == relief_item(own, relief.billable ? LineKind::discount : LineKind::not_billable, relief.discount);
}

/// Lines that take back a part of a priced line. Their hours never add up to more than its own.
void add_relief(const InvoiceLine& charged, const Price& price, const Tally& tally, Rounding rounding,
                std::vector<InvoiceLine>& lines) {
  Fraction hours_left = charged.hours;
  for (const auto& [relief, time] : std::views::reverse(tally.relieved)) {
    const auto& [part, kind] = relief;
    InvoiceLine& line = lines.emplace_back(charged);
    line.kind = kind;
    line.parent = {charged.item, price};
    line.note = note_on_relief(kind, part);
    line.item = relief_item(charged.item, kind, part);
    line.gpu_hours = 0;  // They are on the line above.
    line.hours = std::min(hours_left, time.rounded(rounding));
    line.exact_hours = time.exact();
    hours_left -= line.hours;
    line.rate = Price{-price.per_hour * part};
    line.cost = Money::charge(line.hours, *line.rate);
  }
}

void invoice_cluster(const Cluster& cluster, Interval period, const Terms& terms, Filter& filter, Symbol item,
                     std::vector<InvoiceLine>& lines, Notes& notes) {
  std::map<LineKey, Tally> tallies;
  std::unordered_map<LineKey, Tally*, LineHash> by_key;  // The map compares names, which is slow for every charge.
  Fallbacks fallbacks;
  Doubts doubts(cluster, terms);
  each_charge(cluster, period, terms, filter, [&](const Charge& charge) {
    if (charge.billed() == 0) return;
    const LineKey key = key_of(cluster.name, charge);
    Tally*& tally = by_key[key];
    if (tally == nullptr) tally = &tallies[key];
    add(*tally, charge, terms.rounding);
    if (!item.empty() && !bears_on(item, charge, key.item)) return;
    doubts.record(charge, key.item);
    if (charge.share == nullptr) return;
    const Gpu& gpu = charge.share->gpu;
    const bool is_in_doubts = !key.price && charge.relief.billable && (!gpu.product || !gpu.worth);
    if (!is_in_doubts) fallbacks.record(charge.usage->nodes, gpu);
  });
  fallbacks.report(cluster.name, Notes::Level::note, notes);
  if (!terms.split_by.empty() && !tallies.empty() &&
      std::ranges::all_of(tallies, [](const auto& tally) { return tally.first.split.empty(); })) {
    notes.warn(
        {"split-label-missing", cluster.name},
        "{}: no workload has the label {}, so nothing is split; the history needs kube_pod_labels with that label",
        cluster.name.str(), quote(terms.split_by));
  }
  const auto goes_unbilled = [&](const Usage& usage) {
    return usage.stopped && terms.stopped_unbilled.overlap(usage.when.clip(period)) > 0;
  };
  if (std::ranges::any_of(cluster.history.usage, goes_unbilled))
    notes.note({"stopped-time-not-billed", cluster.name},
               "{}: the time for which VMs were stopped is not billed, as configured", cluster.name.str());

  for (auto& [key, tally] : tallies) {
    if (!key.price && !tally.any_billable) tally.notes.emplace(unbilled_note);
    InvoiceLine line{.period = period,
                     .cluster = cluster.name,
                     .platform = cluster.platform,
                     .project = key.project,
                     .split = key.split,
                     .payer = tally.payer,
                     .item = key.item,
                     .billable = key.price || tally.any_billable,
                     .product = common_to(tally.products),
                     .service_units = tally.service_units,
                     .exact_hours = tally.hours.exact(),
                     .hours = tally.hours.rounded(terms.rounding),
                     .rate = key.price,
                     .currency = terms.currency,
                     .note = join(tally.notes, "; "),
                     .used = period};
    if (tally.gpu_seconds) line.gpu_hours = to_hours(*tally.gpu_seconds);
    if (key.price) line.cost = Money::charge(line.hours, *key.price);
    lines.push_back(line);
    if (key.price) add_relief(line, *key.price, tally, terms.rounding, lines);
  }
  doubts.report(notes);
  report_guesses(cluster, period, terms, filter, notes);
}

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
  return line.cause == Cause::none ? to_string(line.kind) : "adjustment";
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
  return {line.cluster, line.project, line.split, line.item, line.rate, without_id(line.payer)};
}

std::vector<std::string> filter_lines(std::vector<InvoiceLine>& lines, const std::map<Symbol, Symbol>& renamed,
                                      Filter& filter) {
  std::set<std::string> mixed;
  std::erase_if(lines, [&](const InvoiceLine& line) {
    const bool by_its_name = filter.keeps_cluster(line.cluster);
    if (!(filter.keeps_cluster(key_of(line).after(renamed).cluster) || by_its_name) ||
        !filter.keeps_project(line.project))
      return true;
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
