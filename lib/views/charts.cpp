#include <algorithm>
#include <map>

#include "html.h"

namespace gpuacct::html {
namespace {

/// A part that is unknown for one product does not hide what is known of the others.
struct DayHours {
  Fraction allocated;
  Fraction unsold;
  Fraction unavailable;
  bool whole = true;

  [[nodiscard]] Fraction all() const { return allocated + unsold + unavailable; }
};

std::string allocation_chart(const MonthSoFar& history, const TimeZone& zone) {
  std::map<Instant, DayHours> days;
  Fraction tallest;
  for (const Occupancy& piece : history.occupancy) {
    const OwnedHours& hours = piece.hours;
    DayHours& sum = days[zone.day_of(piece.when.start).start];
    sum.allocated += hours.sold.value_or(0) + hours.not_billable.value_or(0);
    sum.unsold += hours.unsold.value_or(0);
    sum.unavailable += hours.unavailable.value_or(0);
    sum.whole = sum.whole && hours.sold && hours.unsold && hours.unavailable && hours.not_billable;
    tallest = std::max(tallest, sum.all());
  }
  std::string columns;
  for (Instant at = history.month.start; at < history.month.end; at = zone.day_of(at).end) {
    std::string words = "no history";
    std::string parts;
    if (const auto found = days.find(at); found != days.end()) {
      const DayHours& sum = found->second;
      words = fmt::format("{} GPU-hours allocated, {} free, {} unavailable{}", figure(sum.allocated),
                          figure(sum.unsold), figure(sum.unavailable), sum.whole ? "" : ", and more that is unknown");
      parts = segment("allocated", sum.allocated) + segment("free", sum.unsold) +
              segment("unavailable", sum.unavailable) + segment("gap", tallest - sum.all()) +
              (sum.whole ? "" : "<b>?</b>");
    }
    columns += fmt::format(R"(<div role="img" title="{0}: {1}" aria-label="{0}: {1}" data-day="{2}">{3}</div>)",
                           zone.date(at), words, zone.format(at, "%d"), parts);
  }
  return fmt::format(R"(<figure><figcaption>GPU-hours of each day <small>the tallest is {}</small></figcaption>)"
                     R"(<div class="days">{}</div></figure>)",
                     tallest.decimal(0), columns);
}

std::string revenue_chart(const std::vector<ProductRevenue>& rows, std::string_view currency) {
  const auto both = [](const ProductRevenue& row) { return row.revenue.value_or(0) + row.unsold_value.value_or(0); };
  Fraction longest;
  for (const ProductRevenue& row : rows) longest = std::max(longest, both(row));
  std::string body;
  for (const ProductRevenue& row : rows) {
    body += fmt::format(
        R"(<tr><th>{} <small>{}</small><td class="wide"><div class="bar">{}{}{}</div><td class="n">{}<td class="n">{})",
        escape(product_name(row.product)), escape(row.cluster.str()), segment("allocated", row.revenue.value_or(0)),
        segment("free", row.unsold_value.value_or(0)), segment("gap", longest - both(row)), amount(row.revenue, "?"),
        amount(row.unsold_value, "?"));
  }
  return fmt::format(R"(<figure><figcaption>Revenue against unsold value <small>{}</small></figcaption>)"
                     R"(<table id="revenue"><thead><tr><th>Product<td><th class="n">Revenue<th class="n">Unsold)"
                     R"(<tbody>{}</table></figure>)",
                     escape(currency), body);
}

}  // namespace

std::string charts(const MonthSoFar& history, const TimeZone& zone, std::string_view currency) {
  const std::string month = zone.format(history.month.start, "%B %Y");
  const std::string heading = "<h2>" + month + "</h2>";
  if (!history.missing.empty()) return heading + R"(<p class="quiet">No charts: )" + escape(history.missing) + "</p>";
  const std::string body = history.occupancy.empty()
                               ? fmt::format(R"(<p class="quiet">No history for {}; run 'gpuacct collect'.</p>)", month)
                               : fmt::format(R"(<div class="charts">{}{}</div>)", allocation_chart(history, zone),
                                             revenue_chart(history.revenues, currency));
  return heading + body + folded_notes("history-notes", history.notes);
}

}  // namespace gpuacct::html
