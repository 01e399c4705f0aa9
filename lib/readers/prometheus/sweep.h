#pragma once

#include <algorithm>
#include <vector>

#include "gpuacct/base/interval.h"

namespace gpuacct::prometheus {

/// Calls `visit(interval, spans)` for each stretch of time in which the same spans, one or more, are in force.
template <typename Span, typename Visit>
void sweep(std::vector<const Span*>& spans, const Visit& visit) {
  std::ranges::sort(spans, {}, [](const Span* span) { return span->when.start; });
  std::vector<const Span*> current;
  auto next = spans.begin();
  for (Instant at; next != spans.end() || !current.empty();) {
    if (current.empty()) at = (*next)->when.start;
    for (; next != spans.end() && (*next)->when.start <= at; ++next) current.push_back(*next);
    Instant until = next != spans.end() ? (*next)->when.start : distant_future;
    for (const Span* span : current) until = std::min(until, span->when.end);
    visit(Interval{at, until}, current);
    at = until;
    std::erase_if(current, [&](const Span* span) { return span->when.end <= at; });
  }
}

}  // namespace gpuacct::prometheus
