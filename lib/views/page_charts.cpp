#include <algorithm>

#include "gpuacct/base/text.h"
#include "page_sections.h"

namespace gpuacct::page {
namespace {

/// A part that is unknown for one product does not hide what is known of the others.
struct DayHours {
  Total sold;
  Total not_billable;
  Total unsold;
  Total unavailable;

  [[nodiscard]] Fraction known() const { return sold.known + not_billable.known + unsold.known + unavailable.known; }
  [[nodiscard]] bool has_unknown() const {
    return sold.has_unknown || not_billable.has_unknown || unsold.has_unknown || unavailable.has_unknown;
  }
};

/// Returns what the day's column says in words.
std::string add_day_parts(const DayHours& hours, const Fraction& top, std::vector<Fields>& parts) {
  std::vector<std::string> words;
  for (const auto& [kind, noun, total] : {std::tuple{"allocated", "sold", &hours.sold},
                                          {"unbilled", "not billable", &hours.not_billable},
                                          {"unsold", "unsold", &hours.unsold},
                                          {"unavailable", "unavailable", &hours.unavailable}}) {
    if (total->known > 0) parts.emplace_back().texts = {{"kind", kind}, {"size", percent_of(total->known, top)}};
    if (total == &hours.sold || total->known > 0 || total->has_unknown)
      words.push_back(fmt::format("{} {}", total->as_number(), noun));
  }
  return join(words, ", ");
}

}  // namespace

Axis axis_up_to(const Fraction& most) {
  constexpr std::int64_t most_steps = 5;
  Fraction step = 1;
  for (std::int64_t power = 1, turn = 0; step * most_steps < most; ++turn) {
    if (turn % 3 == 2) power *= 10;
    step = power * (turn % 3 == 0 ? 2 : turn % 3 == 1 ? 5 : 1);
  }
  Axis axis{std::max<Fraction>((most / step).ceil(), 1) * step, {}};
  for (Fraction at; at <= axis.top; at += step) {
    const std::string label = at.is_zero()        ? "0"
                              : step >= 1'000'000 ? number_text(at / 1'000'000) + "M"
                              : step >= 1000      ? number_text(at / 1000) + "k"
                                                  : number_text(at);
    axis.ticks.emplace_back().texts = {{"label", label}};
  }
  return axis;
}

Fields days_chart(const std::vector<const Occupancy*>& rows, const MonthReport& report, const TimeZone& zone) {
  std::map<Instant, DayHours> days;
  Fraction tallest;
  for (const Occupancy* row : rows) {
    DayHours& sum = days[zone.day_of(row->when.start).start];
    sum.sold.add(row->hours.sold);
    sum.not_billable.add(row->hours.not_billable);
    sum.unsold.add(row->hours.unsold);
    sum.unavailable.add(row->hours.unavailable);
    tallest = std::max(tallest, sum.known());
  }
  const bool has_unknown = std::ranges::any_of(days, [](const auto& entry) { return entry.second.has_unknown(); });
  // What is unknown needs room above the tallest day.
  Axis axis = axis_up_to(has_unknown ? tallest * Fraction(11, 10) : tallest);
  Fields chart;
  chart.lists["ticks"] = std::move(axis.ticks);
  chart.texts["has_unknown"] = flag(has_unknown);
  for (Instant at = report.month.start; at < report.month.end; at = zone.day_of(at).end) {
    Fields& column = chart.lists["days"].emplace_back();
    const auto found = days.find(at);
    const bool is_gap = found == days.end() && at < report.until;
    const std::string words = found != days.end() ? add_day_parts(found->second, axis.top, column.lists["parts"])
                              : is_gap            ? "no history"
                                                  : "no history yet";
    const std::string number(trim(zone.format(at, "%e")));
    column.texts = {{"day", number},
                    {"words", fmt::format("{} {}: {}", number, zone.format(at, "%b"), words)},
                    {"is_gap", flag(is_gap)},
                    {"is_open", flag(found != days.end() && found->second.has_unknown())}};
    if (is_gap) chart.texts["has_gaps"] = flag(true);
  }
  return chart;
}

}  // namespace gpuacct::page
