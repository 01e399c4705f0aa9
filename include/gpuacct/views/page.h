#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/books/month_report.h"
#include "gpuacct/checks/overview.h"

namespace gpuacct {

struct PageSettings {
  Seconds interval = 0;
  bool clock_stopped = false;  ///< With --now: ages count from that time, and the page never goes stale.
  bool is_served = false;      ///< A served page can ask for any month; a file cannot.
  bool shows_costs = false;
  std::vector<std::string> projects;  ///< If any are named, it shows the costs of no others.
  Interval usual_month;               ///< Shown if the address names none.
  std::string expected_files = {};    ///< Kept in the page for the run that writes it next.
};

struct ShownMonth {
  Interval month;
  std::shared_ptr<const MonthReport> report;  ///< Null while it is being worked out.
};

/// One HTML document that needs no other. It has every figure that its filters can show, so its script only picks,
/// sorts and renews.
std::string draw_page(const Overview& overview, const std::vector<ShownMonth>& months, const PageSettings& settings);

/// What `PageSettings::expected_files` was for that page; empty for any other text.
std::string expected_files_in(std::string_view page);

}  // namespace gpuacct
