#include "gpuacct/model/usage.h"

#include <algorithm>
#include <mutex>
#include <set>

namespace gpuacct {

const Request* intern(Request request) {
  static auto* const requests = new std::set<Request>;  // Never destroyed: freeing it would only slow the exit.
  static std::mutex mutex;
  std::ranges::sort(request.claims);
  const std::scoped_lock lock(mutex);
  return &*requests->insert(std::move(request)).first;
}

std::vector<LabelSpan> joined(std::vector<LabelSpan> labels) {
  const auto subject = [](const LabelSpan& span) { return std::tie(span.workload, span.project, span.labels); };
  std::ranges::sort(labels, {}, [&](const LabelSpan& span) { return std::pair(subject(span), span.when); });
  std::vector<LabelSpan> spans;
  for (LabelSpan& span : labels) {
    if (spans.empty() || subject(spans.back()) != subject(span) || spans.back().when.end < span.when.start) {
      spans.push_back(std::move(span));
    } else {
      spans.back().when.widen(span.when);
    }
  }
  return spans;
}

}  // namespace gpuacct
