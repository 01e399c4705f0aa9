#include "gpuacct/system/progress.h"

#include <unistd.h>

#include <cstdio>

#include "gpuacct/base/format.h"
#include "gpuacct/system/terminal.h"

namespace gpuacct {

Progress::~Progress() {
  if (shown_) std::fputs("\r\x1b[K", stderr);
}

void Progress::update(std::size_t done, std::size_t all) {
  if (std::chrono::steady_clock::now() - start_ < std::chrono::seconds(1) || !is_terminal(STDERR_FILENO)) return;
  const std::scoped_lock lock(mutex_);
  shown_ = true;
  std::fputs(fmt::format("\rgpuacct: {}: {} of {}\x1b[K", what_, done, all).c_str(), stderr);
}

}  // namespace gpuacct
