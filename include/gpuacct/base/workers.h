#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace gpuacct {

/// Threads that take tasks in turn. Unlike those of std::async they last, and so do their parsers and caches.
template <typename Result>
class Workers {
 public:
  /// With none, a task is done by the thread that adds it.
  explicit Workers(unsigned count) : count_(count) {}

  std::future<Result> add(std::packaged_task<Result()> task) {
    std::future<Result> result = task.get_future();
    if (count_ == 0) {
      task();
      return result;
    }
    if (threads_.size() < count_) threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
    added_.notify_one();
    return result;
  }

 private:
  void work(const std::stop_token& stop) {
    for (std::unique_lock lock(mutex_); added_.wait(lock, stop, [&] { return !tasks_.empty(); }); lock.lock()) {
      std::packaged_task<Result()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
    }
  }

  unsigned count_;
  std::mutex mutex_;
  std::condition_variable_any added_;
  std::deque<std::packaged_task<Result()>> tasks_;
  std::vector<std::jthread> threads_;  ///< Last, so that they end first.
};

}  // namespace gpuacct
