#include <algorithm>
#include <map>

#include "steps.h"

namespace gpuacct::history {

void add_samples(Reports reports, const Observations& observations, Past& past) {
  std::map<std::tuple<bool, int, unsigned long>, IntervalSet> outranked;
  std::vector<Usage> usage;
  std::size_t count = 0;
  for (const Report& report : reports) count += report.records.runs.size();
  usage.reserve(count);
  // For `unite`, each record's `batch` is its report's position. The real batch is put back afterwards.
  for (std::size_t place = 0; place < reports.size(); ++place) {
    const Observation& by = reports[place].last();
    const auto [better, is_new] = outranked.try_emplace({by.doubt.empty(), by.rank, by.parts.to_ulong()});
    if (is_new) better->second = outranked_time(by, observations);
    for (Usage& record : reports[place].records.runs.usage) {
      record.set_batch(static_cast<BatchId>(place));
      if (better->second.overlap(record.when) == 0) {
        usage.push_back(record);
        continue;
      }
      for (const Interval part : better->second.outside(record.when)) usage.emplace_back(record).when = part;
    }
    reports[place].records.runs = {};
  }
  unite(usage);
  for (Usage& record : usage) record.set_batch(reports[record.batch].last().batch);
  if (past.usage.empty()) return past.usage.swap(usage);
  past.usage.insert(past.usage.end(), usage.begin(), usage.end());
}

}  // namespace gpuacct::history
