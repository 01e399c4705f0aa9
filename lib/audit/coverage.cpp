#include "gpuacct/billing/coverage.h"

#include "gpuacct/base/text.h"
#include "tests.h"

namespace gpuacct::audit {

void test_coverage(const Cluster& cluster, const Terms& terms, Interval period, Audit& rows) {
  const Gaps gaps = find_gaps(cluster, period, terms);
  AuditRow& row = rows.emplace_back();
  row.test = AuditTest::coverage;
  row.unit = "hours";
  row.witness = "signs of life";
  Seconds expected = period.length();
  std::vector<std::string> sentences;
  if (!gaps.open.empty()) sentences.push_back(describe_open_gaps(gaps));
  for (const Gaps::Excused& excused : gaps.excused) {
    for (const Interval gap : excused.gaps) expected -= gap.length();
    sentences.push_back(describe(excused));
  }
  row.ours = to_hours(expected);
  row.theirs = to_hours(cluster.history.coverage.overlap(period));
  row.note = join(sentences, ". ");
  if (!gaps.open.empty()) row.verdict = Verdict::differs;
}

}  // namespace gpuacct::audit
