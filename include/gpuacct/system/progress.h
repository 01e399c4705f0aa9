#pragma once

#include <chrono>
#include <cstddef>
#include <mutex>
#include <string>

namespace gpuacct {

/// A line on standard error that shows how far long work has come. It appears only on a terminal and only after a
/// second, and is wiped at the end. Any thread may update it.
class Progress {
 public:
  explicit Progress(std::string what) : what_(std::move(what)) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void update(std::size_t done, std::size_t all);

 private:
  std::string what_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  bool shown_ = false;
};

}  // namespace gpuacct
