#include <algorithm>

#include "columns.h"
#include "layouts.h"

namespace gpuacct {
namespace {

using columns::Kind;

/// A priced line, with what FOCUS wants to know beyond it.
struct Row {
  const InvoiceLine& line;
  Fraction rate;
  Fraction cost;
  std::string issuer;
  std::string month;
  /// A grant has the same amount in all four cost columns, and no quantity or price.
  bool is_credit;
  bool is_cpu_only;

  [[nodiscard]] Cell unless_credit(const Cell& value) const { return is_credit ? Cell() : value; }
  [[nodiscard]] Symbol payer() const {
    return !line.payer.institution.empty() ? line.payer.institution
           : !line.payer.pi.empty()        ? line.payer.pi
                                           : line.project;
  }
  [[nodiscard]] Cell account() const { return line.project.str() + (line.split.empty() ? "" : ":" + line.split.str()); }
  [[nodiscard]] Cell unit() const { return unless_credit(line.service_units ? "SU-Hours" : "GPU-Hours"); }
  [[nodiscard]] Cell list_cost() const { return is_credit ? cost : rate * line.hours; }
};

/// A discount has no GPU-hours of its own, so it goes by the rate that it is on.
bool is_cpu_only(const InvoiceLine& line, const Terms& terms) {
  if (line.gpu_hours != 0 || line.product) return false;
  return (line.kind == LineKind::usage && line.cause == Cause::none) ||
         std::ranges::any_of(terms.rates.rates(), [&](const Rate& rate) {
           return rate.gpus == 0 && rate.item == (line.kind == LineKind::usage ? line.item : line.parent.item);
         });
}

Cell issuer(const Row& row) { return row.issuer; }

std::vector<Field<Row>> mandatory_fields(Layout release) {
  const bool release_1_2 = release == Layout::focus_1_2;
  return {{{"BilledCost", Kind::money}, [](const Row& r) -> Cell { return r.cost; }},
          {{"BillingAccountId"}, [](const Row& r) -> Cell { return r.payer(); }},
          {{"BillingAccountName"}, [](const Row& r) -> Cell { return r.payer(); }},
          {{"BillingCurrency"}, [](const Row& r) -> Cell { return r.line.currency; }},
          {{"BillingPeriodStart", Kind::time}, [](const Row& r) -> Cell { return r.line.period.start; }},
          {{"BillingPeriodEnd", Kind::time}, [](const Row& r) -> Cell { return r.line.period.end; }},
          {{"ChargeCategory"}, [](const Row& r) -> Cell { return r.is_credit ? "Credit" : "Usage"; }},
          {{"ChargeClass"}, [](const Row& r) -> Cell { return r.line.adjusts.empty() ? "" : "Correction"; }},
          {{"ChargeDescription"},
           [](const Row& r) -> Cell {
             return fmt::format("{} time, project {}{}{}", r.line.item.str(), r.line.project.str(),
                                r.line.note.empty() ? "" : "; ", r.line.note);
           }},
          {{"ChargePeriodStart", Kind::time}, [](const Row& r) -> Cell { return r.line.used.start; }},
          {{"ChargePeriodEnd", Kind::time}, [](const Row& r) -> Cell { return r.line.used.end; }},
          {{"ContractedCost", Kind::exact}, [](const Row& r) { return r.list_cost(); }},
          {{"EffectiveCost", Kind::money}, [](const Row& r) -> Cell { return r.cost; }},
          {{release_1_2 ? "PublisherName" : "HostProviderName"}, issuer},
          {{"InvoiceIssuerName"}, issuer},
          {{"ListCost", Kind::exact}, [](const Row& r) { return r.list_cost(); }},
          {{"PricingQuantity", Kind::exact}, [](const Row& r) { return r.unless_credit(r.line.hours); }},
          {{"PricingUnit"}, [](const Row& r) { return r.unit(); }},
          {{"ServiceCategory"}, [](const Row&) -> Cell { return "Compute"; }},
          {{"ServiceName"},
           [](const Row& r) -> Cell { return title(r.line.platform) + (r.is_cpu_only ? " CPU" : " GPU"); }},
          {{release_1_2 ? "ProviderName" : "ServiceProviderName"}, issuer}};
}

std::vector<Field<Row>> further_fields() {
  return {{{"ChargeFrequency"}, [](const Row&) -> Cell { return "Usage-Based"; }},
          {{"ConsumedQuantity", Kind::number}, [](const Row& r) { return r.unless_credit(r.line.exact_hours); }},
          {{"ConsumedUnit"}, [](const Row& r) { return r.unit(); }},
          {{"InvoiceId"}, [](const Row& r) -> Cell { return r.month + "/" + r.payer().str(); }},
          {{"ListUnitPrice", Kind::exact}, [](const Row& r) { return r.unless_credit(r.rate); }},
          {{"SkuId"}, [](const Row& r) { return r.unless_credit(r.line.item); }},
          {{"SkuPriceId"}, [](const Row& r) { return r.unless_credit(r.line.item.str() + "@" + r.rate.exact()); }},
          {{"SubAccountId"}, [](const Row& r) { return r.account(); }},
          {{"SubAccountName"}, [](const Row& r) { return r.account(); }},
          {{"x_Cluster"}, [](const Row& r) -> Cell { return r.line.cluster; }},
          {{"x_CostCode"}, [](const Row& r) -> Cell { return r.line.payer.cost_code; }},
          {{"x_GpuHours", Kind::number}, [](const Row& r) -> Cell { return r.line.gpu_hours; }},
          {{"x_Product"}, [](const Row& r) -> Cell { return name_of(r.line.product); }}};
}

std::string subcategory(Platform platform) {
  if (platform == Platform::kubernetes) return "Containers";
  return platform == Platform::openstack || platform == Platform::gcloud ? "Virtual Machines" : "Other (Compute)";
}

/// FOCUS would have them before the columns that begin with `x_`, but those were released in their places.
std::vector<Field<Row>> later_fields() {
  return {{{"ServiceSubcategory"}, [](const Row& r) -> Cell { return subcategory(r.line.platform); }},
          {{"SkuMeter"}, [](const Row& r) { return r.unless_credit(r.is_cpu_only ? "CPU Usage" : "GPU Usage"); }},
          // FOCUS requires the column and allows null. A line does not record what one unit of its rate holds.
          {{"SkuPriceDetails"}, [](const Row&) { return Cell(); }}};
}

/// Programs that load FOCUS data tell a column's type from its text, and take one of whole numbers for integers where
/// FOCUS asks for decimals. Such a column is written with two zeros after the point.
void show_as_decimals(Table& table) {
  constexpr int decimals_of_a_number = 6;
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    Column& column = table.columns[index];
    const auto reads_as_whole = [&](const std::vector<Cell>& row) {
      const Fraction* const number = row[index].as<Fraction>();
      return number == nullptr ||
             (column.kind == Kind::number ? number->rounded(decimals_of_a_number) : *number).is_whole();
    };
    if (column.is_numeric() && std::ranges::all_of(table.rows, reads_as_whole)) column.kind = Kind::money;
  }
}

}  // namespace

Table focus_invoice_table(const std::vector<InvoiceLine>& lines, const Terms& terms, Layout release) {
  std::vector<Row> rows;
  for (const InvoiceLine& line : lines) {
    if (!line.rate || !line.cost) continue;
    rows.push_back({line, line.rate->per_hour, line.cost->amount(),
                    terms.issuer.empty() ? line.cluster.str() : terms.issuer,
                    terms.zone.format(line.period.start, "%Y-%m"), line.rate->per_hour < 0, is_cpu_only(line, terms)});
  }
  std::vector<Field<Row>> fields = mandatory_fields(release);
  for (const Field<Row>& field : further_fields()) fields.push_back(field);
  for (const Field<Row>& field : later_fields()) fields.push_back(field);
  Table table = tabulate(fields, rows);
  show_as_decimals(table);
  return table;
}

}  // namespace gpuacct
