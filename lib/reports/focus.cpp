#include <algorithm>

#include "columns.h"
#include "layouts.h"

namespace gpuacct {
namespace {

using columns::Kind;

/// A priced line, with what FOCUS wants to know beyond it.
struct FocusRow {
  const InvoiceLine& line;
  Fraction rate;
  Fraction cost;
  std::string issuer;
  std::string month;
  std::string category;
  bool is_cpu_only;

  /// True for a line without hours that is no purchase, such as a credit. It has the same amount in all four cost
  /// columns, and no quantity or price.
  [[nodiscard]] bool is_bare() const { return !is_purchase() && (category != "Usage" || !line.has_hours()); }
  [[nodiscard]] bool is_purchase() const { return category == "Purchase"; }
  [[nodiscard]] Cell if_priced(const Cell& value) const { return is_bare() ? Cell() : value; }
  [[nodiscard]] Cell if_consumed(const Cell& value) const { return is_purchase() ? Cell() : if_priced(value); }
  [[nodiscard]] Fraction quantity() const { return is_purchase() ? 1 : line.hours; }
  [[nodiscard]] Symbol payer() const {
    return !line.payer.institution.empty() ? line.payer.institution
           : !line.payer.pi.empty()        ? line.payer.pi
                                           : line.project;
  }
  [[nodiscard]] Cell account() const { return line.project.str() + (line.split.empty() ? "" : ":" + line.split.str()); }
  [[nodiscard]] Cell unit() const {
    return if_priced(is_purchase() ? "Units" : line.service_units ? "SU-Hours" : "GPU-Hours");
  }
  [[nodiscard]] Cell list_cost() const { return is_bare() ? cost : rate * quantity(); }
};

bool is_correction(const InvoiceLine& line) { return !line.adjusts.empty() || line.used.start < line.period.start; }

/// A refund of an earlier month's usage has the category Usage. FOCUS allows that without a quantity only for a
/// correction.
std::string category_of(const InvoiceLine& line) {
  if (line.rate) return line.rate->per_hour < 0 ? "Credit" : "Usage";
  if (line.kind == LineKind::refund) return is_correction(line) ? "Usage" : "Credit";
  if (line.kind == LineKind::credit) return "Credit";
  return line.kind == LineKind::fee && line.owed() > 0 ? "Purchase" : "Adjustment";
}

/// A discount has no GPU-hours of its own, so it goes by the rate that it is on.
bool is_cpu_only(const InvoiceLine& line, const Terms& terms) {
  if (line.gpu_hours != 0 || line.product) return false;
  return (line.kind == LineKind::usage && line.cause == Cause::none) ||
         std::ranges::any_of(terms.rates.rates(), [&](const Rate& rate) {
           return rate.gpus == 0 && rate.item == (line.kind == LineKind::usage ? line.item : line.parent.item);
         });
}

Cell issuer(const FocusRow& row) { return row.issuer; }

std::vector<Field<FocusRow>> mandatory_fields(Layout release) {
  const bool release_1_2 = release == Layout::focus_1_2;
  return {{{"BilledCost", Kind::money}, [](const FocusRow& r) -> Cell { return r.cost; }},
          {{"BillingAccountId"}, [](const FocusRow& r) -> Cell { return r.payer(); }},
          {{"BillingAccountName"}, [](const FocusRow& r) -> Cell { return r.payer(); }},
          {{"BillingCurrency"}, [](const FocusRow& r) -> Cell { return r.line.currency; }},
          {{"BillingPeriodStart", Kind::time}, [](const FocusRow& r) -> Cell { return r.line.period.start; }},
          {{"BillingPeriodEnd", Kind::time}, [](const FocusRow& r) -> Cell { return r.line.period.end; }},
          {{"ChargeCategory"}, [](const FocusRow& r) -> Cell { return r.category; }},
          {{"ChargeClass"}, [](const FocusRow& r) -> Cell { return is_correction(r.line) ? "Correction" : ""; }},
          {{"ChargeDescription"},
           [](const FocusRow& r) -> Cell {
             return fmt::format("{}{}, project {}{}{}", r.line.item.str(), r.line.has_hours() ? " time" : "",
                                r.line.project.str(), r.line.note.empty() ? "" : "; ", r.line.note);
           }},
          {{"ChargePeriodStart", Kind::time}, [](const FocusRow& r) -> Cell { return r.line.charged.start; }},
          {{"ChargePeriodEnd", Kind::time}, [](const FocusRow& r) -> Cell { return r.line.charged.end; }},
          {{"ContractedCost", Kind::exact}, [](const FocusRow& r) { return r.list_cost(); }},
          {{"EffectiveCost", Kind::money}, [](const FocusRow& r) -> Cell { return r.cost; }},
          {{release_1_2 ? "PublisherName" : "HostProviderName"}, issuer},
          {{"InvoiceIssuerName"}, issuer},
          {{"ListCost", Kind::exact}, [](const FocusRow& r) { return r.list_cost(); }},
          {{"PricingQuantity", Kind::exact}, [](const FocusRow& r) { return r.if_priced(r.quantity()); }},
          {{"PricingUnit"}, [](const FocusRow& r) { return r.unit(); }},
          {{"ServiceCategory"}, [](const FocusRow&) -> Cell { return "Compute"; }},
          {{"ServiceName"},
           [](const FocusRow& r) -> Cell {
             if (r.line.cluster.empty()) return "Computing";
             return title(r.line.platform) + (!r.line.has_hours() ? "" : r.is_cpu_only ? " CPU" : " GPU");
           }},
          {{release_1_2 ? "ProviderName" : "ServiceProviderName"}, issuer}};
}

std::vector<Field<FocusRow>> further_fields() {
  return {
      {{"ChargeFrequency"}, [](const FocusRow& r) -> Cell { return r.line.has_hours() ? "Usage-Based" : "One-Time"; }},
      {{"ConsumedQuantity", Kind::number}, [](const FocusRow& r) { return r.if_consumed(r.line.exact_hours); }},
      {{"ConsumedUnit"}, [](const FocusRow& r) { return r.if_consumed(r.unit()); }},
      {{"InvoiceId"}, [](const FocusRow& r) -> Cell { return r.month + "/" + r.payer().str(); }},
      {{"ListUnitPrice", Kind::exact}, [](const FocusRow& r) { return r.if_priced(r.rate); }},
      {{"SkuId"}, [](const FocusRow& r) { return r.if_priced(r.line.item); }},
      {{"SkuPriceId"}, [](const FocusRow& r) { return r.if_priced(r.line.item.str() + "@" + r.rate.exact()); }},
      {{"SubAccountId"}, [](const FocusRow& r) { return r.account(); }},
      {{"SubAccountName"}, [](const FocusRow& r) { return r.account(); }},
      {{"x_Cluster"}, [](const FocusRow& r) -> Cell { return r.line.cluster; }},
      {{"x_CostCode"}, [](const FocusRow& r) -> Cell { return r.line.payer.cost_code; }},
      {{"x_GpuHours", Kind::number}, [](const FocusRow& r) -> Cell { return r.line.gpu_hours; }},
      {{"x_Product"}, [](const FocusRow& r) -> Cell { return name_of(r.line.product); }}};
}

std::string subcategory(Platform platform) {
  if (platform == Platform::kubernetes) return "Containers";
  return platform == Platform::openstack || platform == Platform::gcloud ? "Virtual Machines" : "Other (Compute)";
}

/// FOCUS would have them before the columns that begin with `x_`, but those were released in their places.
std::vector<Field<FocusRow>> later_fields() {
  return {{{"ServiceSubcategory"},
           [](const FocusRow& r) -> Cell {
             return r.line.cluster.empty() ? "Other (Compute)" : subcategory(r.line.platform);
           }},
          {{"SkuMeter"},
           [](const FocusRow& r) {
             return r.if_priced(r.is_purchase() ? "Fee" : r.is_cpu_only ? "CPU Usage" : "GPU Usage");
           }},
          // FOCUS requires the column and allows null. A line does not record what one unit of its rate holds.
          {{"SkuPriceDetails"}, [](const FocusRow&) { return Cell(); }}};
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
  std::vector<FocusRow> rows;
  for (const InvoiceLine& line : lines) {
    if (!line.cost) continue;
    const std::string issuer = !terms.issuer.empty()  ? terms.issuer
                               : line.cluster.empty() ? "gpuacct"
                                                      : line.cluster.str();
    rows.push_back({line, line.rate ? line.rate->per_hour : line.cost->amount(), line.cost->amount(), issuer,
                    terms.zone.format(line.period.start, "%Y-%m"), category_of(line), is_cpu_only(line, terms)});
  }
  std::vector<Field<FocusRow>> fields = mandatory_fields(release);
  for (const Field<FocusRow>& field : further_fields()) fields.push_back(field);
  for (const Field<FocusRow>& field : later_fields()) fields.push_back(field);
  Table table = tabulate(fields, rows);
  show_as_decimals(table);
  return table;
}

}  // namespace gpuacct
