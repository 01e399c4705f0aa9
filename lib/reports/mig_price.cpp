#include "gpuacct/reports/mig_price.h"

#include <algorithm>

#include "gpuacct/base/quantity.h"
#include "gpuacct/output/render.h"
#include "use_columns.h"

namespace gpuacct {
namespace {

using namespace columns;
using Slice = SlicePrice;

Cell platform_of(const Slice& row) { return row.whole.platform ? Cell(to_string(*row.whole.platform)) : Cell(); }

/// The CPUs of the card's service unit, scaled to the slice and rounded up.
Cell cpus_of(const Slice& row) {
  const Rate& whole = row.whole;
  return whole.cpus ? Cell((*whole.cpus * row.share / whole.gpus * 100).ceil() / 100) : Cell();
}

Cell memory_of(const Slice& row) {
  const Rate& whole = row.whole;
  return whole.memory ? (*whole.memory * row.share / whole.gpus / mebibyte).ceil().decimal(0) + "Mi" : "";
}

}  // namespace

Table slice_price_table(const std::vector<SlicePrice>& prices, const std::string& currency) {
  // These columns may be all that tells two rows apart, so a narrow terminal must not drop them.
  const auto scope = [&](std::string_view name, Cell (*cell)(const Slice&)) {
    const bool is_set = std::ranges::any_of(prices, [&](const Slice& row) { return !cell(row).is_null(); });
    return Field<Slice>{{name, Kind::text, "Set if the rate applies only there", is_set ? Shown::always : Shown::wide},
                        cell};
  };
  const std::vector<Field<Slice>> fields{
      {product, [](const Slice& r) -> Cell { return name_of(r.whole.product); }},
      scope("platform", platform_of),
      scope("cluster", [](const Slice& r) -> Cell { return r.whole.cluster; }),
      scope("partition", [](const Slice& r) -> Cell { return r.whole.partition; }),
      {{"profile", Kind::text, "The slice"}, [](const Slice& r) -> Cell { return r.profile; }},
      {{"slices_per_gpu", Kind::number, "How many fit on a card"}, [](const Slice& r) -> Cell { return r.per_card; }},
      {{"gpu_rate", Kind::number, "The price of an hour of the whole card", Shown::wide},
       [](const Slice& r) -> Cell { return r.card_rate(); }},
      {{"compute_share", Kind::number, "Its part of the card's compute slices", Shown::optional},
       [](const Slice& r) -> Cell { return r.compute_share; }},
      {{"memory_share", Kind::number, "Its part of the card's memory slices", Shown::optional},
       [](const Slice& r) -> Cell { return r.memory_share; }},
      {{"rate", Kind::exact, "The price of an hour of one slice, by --basis and with the premium"},
       [](const Slice& r) -> Cell { return r.price(); }},
      {{"rate_by_compute", Kind::exact, "The rate if the basis were compute", Shown::wide},
       [](const Slice& r) -> Cell { return r.price_at(r.compute_share); }},
      {{"rate_by_memory", Kind::exact, "The rate if the basis were memory", Shown::wide},
       [](const Slice& r) -> Cell { return r.price_at(r.memory_share); }},
      {{"gpu_earns", Kind::exact, "An hour of a card that is sold out as this profile"},
       [](const Slice& r) -> Cell { return r.price() * r.per_card; }},
      {{"of_whole_percent", Kind::number, "gpu_earns as a percentage of the whole card's rate", Shown::optional},
       [](const Slice& r) { return in_percent(r.yield()); }},
      {{"break_even_percent", Kind::number, "The slices that must be sold to match a whole card; over 100 is never"},
       [](const Slice& r) { return in_percent(1 / r.yield()); }}};
  return with_currency(tabulate(fields, prices), currency);
}

std::string slice_rates_yaml(const std::vector<SlicePrice>& prices) {
  const std::vector<Field<Slice>> keys{
      {product, [](const Slice& r) -> Cell { return name_of(r.whole.product); }},
      {profile, [](const Slice& r) -> Cell { return r.profile; }},
      {{"rate"}, [](const Slice& r) -> Cell { return r.price(); }},
      {{"cpus"}, cpus_of},
      {{"memory"}, memory_of},
      {platform, platform_of},
      {cluster, [](const Slice& r) -> Cell { return r.whole.cluster; }},
      {{"partition"}, [](const Slice& r) -> Cell { return r.whole.partition; }},
      {{"from"}, [](const Slice& r) { return r.whole.when.start == distant_past ? Cell() : Cell(r.whole.when.start); }},
      {{"until"}, [](const Slice& r) { return r.whole.when.end == distant_future ? Cell() : Cell(r.whole.when.end); }}};
  return "# Add these to the rates for whole cards. Give each a 'from', or it also prices months that are past.\n" +
         yaml_list("rates", tabulate(keys, prices));
}

}  // namespace gpuacct
