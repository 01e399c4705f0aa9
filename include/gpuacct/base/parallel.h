#pragma once

#include <cstddef>
#include <functional>

namespace gpuacct {

/// Calls `work(0)` to `work(count - 1)` on up to `threads` threads (0: one for each core).
/// If several calls throw, the exception of the lowest index is passed on, as it would be on one thread.
void parallel_for(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& work);

/// The number of threads that `parallel_for` takes for `threads`.
unsigned thread_count(unsigned threads);

}  // namespace gpuacct
