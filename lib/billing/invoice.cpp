#include "gpuacct/billing/invoice.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <set>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/billing/charges.h"
#include "gpuacct/catalogue/catalogue.h"
#include "gpuacct/products/fallbacks.h"

namespace gpuacct {
namespace {

constexpr std::array kind_names{"usage", "discount", "not-billable", "adjustment"};

/// Adds up time exactly, and rounds it once.
class Hours {
 public:
  void add(const Charge& charge, Rounding rounding) {
    if (rounding == Rounding::up_per_workload) {
      const Usage& usage = *charge.usage;
      by_workload_[{usage.uid.empty() ? usage.workload : usage.uid.str(), charge.units.count}] += charge.billed();
    }
    unit_seconds_ += charge.units.count * charge.billed();
  }

  [[nodiscard]] Fraction exact() const { return to_hours(unit_seconds_); }
  [[nodiscard]] Fraction rounded(Rounding rounding) const {
    Fraction hours = rounding == Rounding::up_per_workload ? 0 : exact();
    for (const auto& [workload, seconds] : by_workload_) hours += to_hours(seconds).ceil() * workload.second;
    return rounding == Rounding::up ? hours.ceil() : hours.rounded(4);
  }

 private:
  Fraction unit_seconds_;
  std::map<std::pair<std::string_view, Fraction>, Seconds> by_workload_;
};

struct LineKey {
  Symbol project;
  Symbol split;
  Symbol item;
  std::optional<Price> price;

  friend auto operator<=>(const LineKey&, const LineKey&) = default;
};

/// A line in the making.
struct Tally {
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
  const auto [rate, rival, holds] = charge.quote;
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
  for (const auto& product : products) shared = shared && product ? catalogue::common(*shared, *product) : std::nullopt;
  return shared;
}

/// Lines that take back a part of a priced line. Their hours never add up to more than its own.
void add_relief(const InvoiceLine& charged, const Price& price, const Tally& tally, Rounding rounding,
                std::vector<InvoiceLine>& lines) {
  Fraction hours_left = charged.hours;
  for (const auto& [relief, time] : std::views::reverse(tally.relieved)) {
    const auto& [part, kind] = relief;
    InvoiceLine& line = lines.emplace_back(charged);
    line.kind = kind;
    line.note = kind == LineKind::discount ? fmt::format("discount of {}%", (part * 100).decimal(6)) : "not billable";
    line.item = Symbol(fmt::format("{} ({})", charged.item.str(), line.note));
    line.gpu_hours = 0;  // They are on the line above.
    line.hours = std::min(hours_left, time.rounded(rounding));
    line.exact_hours = time.exact();
    hours_left -= line.hours;
    line.rate = Price{-price.per_hour * part};
    line.cost = Money::charge(line.hours, *line.rate);
  }
}

void report_unpriced(Symbol cluster, const std::map<Symbol, std::vector<std::string>>& projects_by_item, Notes& notes) {
  for (const auto& [item, projects] : projects_by_item) {
    notes.incomplete("{}: no price for {}, held by {}; the line's note says why. Add a rate or a hostname table entry",
                     cluster.str(), item.str(), abridged(projects));
  }
}

void invoice_cluster(const Cluster& cluster, Interval period, const Terms& terms, Filter& filter,
                     std::vector<InvoiceLine>& lines, Notes& notes) {
  std::map<LineKey, Tally> tallies;
  Fallbacks fallbacks;
  each_charge(cluster, period, terms, filter, [&](const Charge& charge) {
    if (charge.billed() == 0) return;
    const Rate* const rate = charge.quote.rate;
    const LineKey key{charge.usage->project, charge.split, item_of(charge),
                      rate != nullptr ? std::optional(rate->price) : std::nullopt};
    add(tallies[key], charge, terms.rounding);
    if (charge.share != nullptr) fallbacks.record(charge.usage->nodes, charge.share->gpu);
  });
  fallbacks.report(cluster.name, Notes::Level::note, notes);
  if (!terms.split_by.empty() && !tallies.empty() &&
      std::ranges::all_of(tallies, [](const auto& tally) { return tally.first.split.empty(); })) {
    notes.warn(
        "{}: no workload has the label {}, so nothing is split; the history needs kube_pod_labels with that label",
        cluster.name.str(), quote(terms.split_by));
  }
  const auto goes_unbilled = [&](const Usage& usage) {
    return usage.stopped && terms.stopped_unbilled.overlap(usage.when.clip(period)) > 0;
  };
  if (std::ranges::any_of(cluster.usage, goes_unbilled))
    notes.note("{}: the time for which VMs were stopped is not billed, as configured", cluster.name.str());

  std::map<Symbol, std::vector<std::string>> unpriced;
  for (auto& [key, tally] : tallies) {
    if (!key.price && tally.any_billable) unpriced[key.item].push_back(key.project.str());
    if (!key.price && !tally.any_billable) tally.notes.insert("not billable");
    InvoiceLine line{.period = period,
                     .cluster = cluster.name,
                     .platform = cluster.platform,
                     .project = key.project,
                     .split = key.split,
                     .payer = terms.projects.payer(cluster.name, key.project, period),
                     .item = key.item,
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
  report_unpriced(cluster.name, unpriced, notes);
}

}  // namespace

Symbol item_of(const Charge& charge) {
  if (charge.quote.rate != nullptr) return charge.quote.rate->item;
  const Gpu& gpu = charge.share->gpu;
  const std::string name = gpu.product ? gpu.product->name.str() : "unknown GPU";
  return Symbol(gpu.worth ? name : name + " " + gpu.profile.str());
}

std::string to_string(LineKind kind) { return kind_names.at(static_cast<std::size_t>(kind)); }

LineKind parse_line_kind(std::string_view name) {
  const auto* const found = std::ranges::find(kind_names, name);
  if (found == kind_names.end()) fail("{} is not a kind of invoice line", quote(name));
  return static_cast<LineKind>(found - kind_names.begin());
}

std::vector<InvoiceLine> make_invoice(std::span<const Cluster> clusters, Interval period, const Terms& terms,
                                      Filter& filter, Notes& notes) {
  std::vector<InvoiceLine> lines;
  for (const Cluster& cluster : clusters) invoice_cluster(cluster, period, terms, filter, lines, notes);
  return lines;
}

}  // namespace gpuacct
