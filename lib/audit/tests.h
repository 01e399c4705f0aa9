#pragma once

#include "gpuacct/audit/audit.h"

/// The tests of an audit, one in each file. Each adds its rows about one cluster, whose name the caller fills in.
///
/// A test gives a row for each node, with the node as `subject` and as `nodes`. `for_reading` joins those that are
/// alike, so their notes name the node only where it differs.
namespace gpuacct::audit {

void test_cards_now(const Cluster& cluster, const Terms& terms, Instant now, Audit& rows);
void test_cards_in(const Cluster& cluster, const Terms& terms, Interval period, Audit& rows);

void test_held_now(const Cluster& cluster, Audit& rows);
void test_busy_now(const Cluster& cluster, Instant now, Audit& rows);
void test_busy_in(const Cluster& cluster, const Terms& terms, Interval period, Audit& rows);

void test_capacity_now(const Cluster& cluster, const Terms& terms, Instant now, Audit& rows);
/// It leaves out the nodes that the filter's projects did not use.
void test_capacity_in(const Cluster& cluster, const Terms& terms, Interval period, Filter filter, Audit& rows);

void test_unread(std::span<const Witness> witnesses, const Terms& terms, Interval period, Filter filter, Audit& rows);
/// Its rows are about no cluster. `lines` are those that the filter keeps.
void test_tables(const PricingBasis& basis, const std::vector<InvoiceLine>& lines, Filter filter, bool has_all_clusters,
                 Audit& rows);

void test_coverage(const Cluster& cluster, const Terms& terms, Interval period, Audit& rows);

void test_twice_now(const Cluster& cluster, std::span<const Cluster> all, Instant now, Audit& rows);
void test_twice_in(const Cluster& cluster, std::span<const Cluster> all, const Terms& terms, Interval period,
                   Audit& rows);

void test_totals(const Cluster& cluster, Interval period, Audit& rows);

void test_payers(const Cluster& cluster, const PricingBasis& basis, const std::vector<InvoiceLine>& lines, Audit& rows);

}  // namespace gpuacct::audit
