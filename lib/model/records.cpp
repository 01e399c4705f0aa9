#include "gpuacct/model/records.h"

#include <algorithm>
#include <utility>

#include "gpuacct/base/error.h"

namespace gpuacct {

RunList::RunList(std::vector<Usage> all, const RunFacts& facts)
    : usage(std::move(all)), waited_(usage.size(), facts.waited), kind_(usage.size()) {
  kind_of(facts);
}

std::uint16_t RunList::kind_of(RunFacts facts) {
  facts.waited = RunFacts::no_wait;
  const auto place = std::ranges::find(kinds_, facts) - kinds_.begin();
  if (place > UINT16_MAX) fail("the jobs have implausibly many states and QOS names; check that the columns are right");
  if (place == std::ssize(kinds_)) kinds_.push_back(facts);
  return static_cast<std::uint16_t>(place);
}

void RunList::push_back(const Run& run) {
  kind_.push_back(kind_of(run.facts));
  waited_.push_back(run.facts.waited);
  usage.push_back(run.usage);
}

void RunList::reserve(std::size_t count) {
  usage.reserve(count);
  waited_.reserve(count);
  kind_.reserve(count);
}

void RunList::take(RunList& other) {
  RunList more = std::exchange(other, {});
  if (empty() && usage.capacity() < more.size()) {
    *this = std::move(more);
    return;
  }
  std::vector<std::uint16_t> own_kinds;
  own_kinds.reserve(more.kinds_.size());
  for (const RunFacts& facts : more.kinds_) own_kinds.push_back(kind_of(facts));
  for (const std::uint16_t kind : more.kind_) kind_.push_back(own_kinds[kind]);
  waited_.insert(waited_.end(), more.waited_.begin(), more.waited_.end());
  usage.insert(usage.end(), more.usage.begin(), more.usage.end());
}

void RunList::erase(std::size_t index) {
  const auto place = static_cast<std::ptrdiff_t>(index);
  usage.erase(usage.begin() + place);
  waited_.erase(waited_.begin() + place);
  kind_.erase(kind_.begin() + place);
}

std::vector<Usage> RunList::release() { return std::exchange(*this, {}).usage; }

}  // namespace gpuacct
