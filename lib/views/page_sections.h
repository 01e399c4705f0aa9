#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>

#include "gpuacct/views/page.h"
#include "page_rows.h"
#include "privacy.h"

/// Each of these fills in the fields of one part of the templates in share/dashboard.
namespace gpuacct::page {

/// The data that the sections are made from, and the template's fields that they fill in.
struct Sheet {
  const Overview& overview;
  const PageSettings& settings;

  Fields fields = {};
  /// The names that the filters offer.
  std::set<std::string> clusters = {};
  std::set<std::string> products = {};
  std::set<std::string> projects = {};

  void offer(const Scope& scope);
  /// `stale` for the rows of a cluster that is down or old; else empty.
  [[nodiscard]] std::string stale_flag(Symbol cluster) const { return flag(overview.is_stale(cluster)); }
};

/// The values of the free filter under which these cards are shown.
Scope::Values free_values(const Counts& counts);
/// The product that a waiting workload asks for, or `any`.
std::string wanted_product(const Holder& waiter);
/// True if the waiting workload could run on this product.
bool could_use(const Holder& waiter, const std::optional<Product>& product);

void add_products(Sheet& sheet);
void add_nodes(Sheet& sheet);
/// The holders, what is waiting, and the findings.
void add_work(Sheet& sheet);
/// `when` has the values of `?month=` that show this month.
void add_revenue(Sheet& sheet, const MonthReport& report, const Scope::Values& when);
void add_costs(Sheet& sheet, const MonthReport& report, const Scope::Values& when);

/// The GPU-hours of each day of the month, stacked.
Fields days_chart(const std::vector<const Occupancy*>& rows, const MonthReport& report, const TimeZone& zone);

/// An axis from 0 to a round number that is no less than `most`.
struct Axis {
  Fraction top;
  std::vector<Fields> ticks;
};
Axis axis_up_to(const Fraction& most);

}  // namespace gpuacct::page
