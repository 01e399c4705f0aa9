#include <map>
#include <set>

#include "columns.h"
#include "gpuacct/base/error.h"
#include "layouts.h"

namespace gpuacct {
namespace {

using namespace columns;

/// One item of one project, as it is added up.
struct Net {
  InvoiceLine line;
  Fraction exact_cost;
  std::optional<Price> list_price;
};

[[noreturn]] void refuse(const InvoiceLine& line, const std::string& why) {
  fail("--layout nerc: {} of {} {}", line.item.str(), line.project.str(), why);
}

void add_to_net(const InvoiceLine& line, Net& net) {
  // Hours that are not billed are taken off. A discount or a refund leaves the hours, and lowers their price.
  if (line.kind == LineKind::usage && line.billable) net.line.hours += line.hours;
  if (line.kind == LineKind::not_billable) net.line.hours -= line.hours;
  if (line.kind == LineKind::fee) net.line.hours = 1;
  if (line.kind == LineKind::usage && !net.list_price) net.list_price = line.rate;
  if (!line.owed()) net.line.cost.reset();
  if (net.line.cost && line.cost) *net.line.cost += *line.cost;
  net.exact_cost += line.rate ? line.hours * line.rate->per_hour : line.owed().value_or(0);
}

InvoiceLine conclude(const Net& net) {
  InvoiceLine line = net.line;
  if (line.hours < 0 || line.cost.value_or(Money()).is_negative())
    refuse(line,
           "comes to less than nothing, which NERC's pipeline cannot give back; use another layout for this month");
  if (!line.hours.is_whole()) {
    refuse(line, fmt::format("has {} hours, and NERC's pipeline takes only whole ones; {}", line.hours.exact(),
                             line.share != 1 ? "it has no shares, so use another layout" : "set 'round_hours: up'"));
  }
  line.rate = !line.cost             ? std::nullopt
              : line.hours.is_zero() ? net.list_price.value_or(Price())
                                     : std::optional(Price{(net.exact_cost / line.hours).rounded(12)});
  return line;
}

}  // namespace

std::vector<InvoiceLine> net_lines(const std::vector<InvoiceLine>& lines) {
  std::set<std::pair<Symbol, Symbol>> with_classes;
  for (const InvoiceLine& line : lines) {
    if (!line.split.empty()) with_classes.emplace(line.cluster, line.project);
  }
  std::map<std::pair<Interval, LineKey>, Net> nets;
  for (const InvoiceLine& line : lines) {
    if (line.is_of_credit())
      refuse(line, "is a credit, and NERC's pipeline would take its own off as well; leave 'credits' to it");
    LineKey key = parent_key_of(line);
    if (line.kind == LineKind::refund) key.item = line.parent.item;
    key.price.reset();
    if (key.split.empty() && line.kind != LineKind::fee && with_classes.contains({line.cluster, line.project}))
      key.split = Symbol("noclass");
    const auto [entry, is_new] = nets.try_emplace({line.period, key});
    InvoiceLine& net = entry->second.line;
    if (is_new) {
      net = line;
      std::tie(net.item, net.split) = std::tie(key.item, key.split);
      net.adjusts.clear();
      net.hours = 0;
      net.cost = Money();
    }
    add_to_net(line, entry->second);
  }
  std::vector<InvoiceLine> all;
  all.reserve(nets.size());
  for (const auto& [key, net] : nets) all.push_back(conclude(net));
  return all;
}

Table nerc_invoice_table(const std::vector<InvoiceLine>& lines, const TimeZone& zone, Instant generated) {
  Table table{.columns = {{"Invoice Month"},
                          {"Report Start Time"},
                          {"Report End Time"},
                          {"Project - Allocation"},
                          {"Project - Allocation ID"},
                          {"Manager (PI)"},
                          {"Cluster Name"},
                          {"Invoice Email"},
                          {"Invoice Address"},
                          {"Institution"},
                          {"Institution - Specific Code"},
                          {"SU Hours (GBhr or SUhr)", Kind::exact},
                          {"SU Type"},
                          {"Rate", Kind::exact},
                          summed("Cost", "", Shown::always, Kind::money),
                          {"Generated At"}}};
  const auto time = [](Instant at) { return TimeZone().format(at, "%Y-%m-%dT%H:%M:%S+00:00"); };
  for (const InvoiceLine& line : lines) {
    // As NERC's scripts name the classes of a shared namespace. Its columns have no place for a note.
    const std::string name = line.project.str() + (line.split.empty() ? "" : ":" + line.split.str());
    const std::string mark = line.adjusts.empty() ? "" : fmt::format(" (adjustment to {})", line.adjusts);
    table.rows.push_back({zone.format(line.period.start, "%Y-%m"), time(line.period.start), time(line.period.end), name,
                          line.payer.project_id.empty() || !line.split.empty() ? name : line.payer.project_id.str(),
                          line.payer.pi, line.cluster, Cell(), Cell(), line.payer.institution, line.payer.cost_code,
                          line.hours,
                          (line.kind == LineKind::fee ? "" : title(line.platform) + " ") + line.item.str() + mark,
                          rate_of(line), cost_of(line), time(generated)});
  }
  return table;
}

}  // namespace gpuacct
