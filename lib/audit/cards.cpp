#include <algorithm>

#include "gpuacct/products/stock.h"
#include "tests.h"

namespace gpuacct::audit {
namespace {

void test_node(const Cluster& cluster, const Node& node, const Terms& terms, Interval when, Audit& rows) {
  const std::vector<Stock> stocks = take_stock(cluster, node, terms.hosts, when.start);
  if (stocks.empty()) return;
  AuditRow& row = rows.emplace_back();
  row.test = AuditTest::cards;
  row.subject = node.name.str();
  row.nodes = node.name;
  row.unit = "cards";
  row.time.add(when);
  row.ours = 0;
  for (const Stock& stock : stocks) add_known(row.ours, stock.counts.gpus);
  for (const Pool& pool : node.pools) {
    if (pool.cards) row.theirs = row.theirs.value_or(0) + *pool.cards;
  }
  if (!row.theirs || !row.ours) {
    row.verdict = Verdict::no_witness;
    row.note = "state 'gpus' in the hostname table";
    return;
  }
  row.witness = "the node's own count";
}

}  // namespace

void test_cards_now(const Cluster& cluster, const Terms& terms, Instant now, Audit& rows) {
  for (const Node& node : cluster.snapshot.nodes) test_node(cluster, node, terms, {now, now + 1}, rows);
}

void test_cards_in(const Cluster& cluster, const Terms& terms, Interval period, Audit& rows) {
  for (const NodeSpan& span : cluster.history.nodes) {
    if (span.when.overlaps(period))
      test_node(cluster, {.name = span.node, .pools = span.pools}, terms, span.when.clip(period), rows);
  }
}

}  // namespace gpuacct::audit
