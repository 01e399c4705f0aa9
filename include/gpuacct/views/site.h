#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "gpuacct/system/server.h"
#include "gpuacct/views/page.h"

namespace gpuacct {

/// All that the dashboard serves until the next reading. Each document is made when it is first asked for.
class Site {
 public:
  struct Months {
    /// From `?month=`. A bad name is an Error.
    std::function<Interval(const std::string&)> named;
    /// Returns null if the report is not ready within that many seconds.
    std::function<std::shared_ptr<const MonthReport>(Interval, Seconds)> report;
  };

  Site(std::shared_ptr<const Overview> overview, PageSettings settings, Months months);

  /// Safe on several threads at once.
  Server::Document answer(const Server::Request& request);

 private:
  struct Made {
    std::shared_ptr<const MonthReport> report;
    Server::Document document;
  };

  [[nodiscard]] Server::Document health() const;
  [[nodiscard]] Server::Document make(const std::string& path, const ShownMonth& month) const;
  [[nodiscard]] Server::Document of_month(const std::string& path, const MonthReport* report) const;

  std::shared_ptr<const Overview> overview_;
  PageSettings settings_;
  Months months_;
  std::chrono::steady_clock::time_point made_at_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  std::map<std::pair<std::string, Interval>, Made> made_;
};

}  // namespace gpuacct
