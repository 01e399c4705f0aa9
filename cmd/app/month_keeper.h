#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "app/context.h"
#include "gpuacct/books/month_report.h"
#include "gpuacct/checks/overview.h"
#include "gpuacct/system/file_stamp.h"

namespace gpuacct::cmd {

/// Works out a month's figures from the ledger. It never throws: a fault is returned in `missing`.
std::shared_ptr<const MonthReport> read_month(Context context, Interval month, const Overview& present);

/// Keeps the months that the dashboard's readers ask for up to date. It works on a thread of its own and on one month
/// at a time, so that neither a large ledger nor many readers hold up the sources.
class MonthKeeper {
 public:
  MonthKeeper();
  MonthKeeper(const MonthKeeper&) = delete;
  MonthKeeper& operator=(const MonthKeeper&) = delete;
  ~MonthKeeper();

  /// Sets the configuration and the nodes to use from now on. The `usual` month is always kept.
  void follow(std::shared_ptr<const Context> context, std::shared_ptr<const Overview> present, Interval usual);
  /// The month's latest report. If there is none yet, it waits up to `patience`, and then returns null.
  std::shared_ptr<const MonthReport> get(Interval month, std::chrono::seconds patience);

 private:
  using Clock = std::chrono::steady_clock;

  /// What a month's figures depend on, beside the time.
  struct Basis {
    std::size_t settings = 0;  ///< A hash of the configuration and the nodes' cards.
    std::optional<FileStamp> ledger;

    friend bool operator==(const Basis&, const Basis&) = default;
  };
  struct Entry {
    std::shared_ptr<const MonthReport> report;
    Basis basis;
    Clock::time_point asked;
    Clock::time_point not_before;  ///< The earliest time to work it out again.
    Clock::time_point expires;     ///< The latest, even if nothing changes.
  };

  void work();
  [[nodiscard]] std::optional<Interval> most_urgent(const Basis& basis) const;

  std::mutex mutex_;
  std::condition_variable wanted_;
  std::condition_variable made_;
  std::shared_ptr<const Context> context_;
  std::shared_ptr<const Overview> present_;
  std::size_t settings_ = 0;
  Interval usual_;
  std::map<Interval, Entry> entries_;
  int waiting_ = 0;
  bool has_news_ = false;
  bool is_ending_ = false;
  std::thread worker_;
};

}  // namespace gpuacct::cmd
