#pragma once

#include <string>
#include <vector>

#include "gpuacct/base/notes.h"
#include "gpuacct/billing/terms.h"
#include "record.h"

/// The keys of each table, and the way to read one entry. The first key is one that every entry must have.
namespace gpuacct {

const std::vector<std::string>& host_keys();
HostEntry read_host(const Record& record, Notes& notes);

const std::vector<std::string>& alias_keys();
AliasEntry read_alias(const Record& record, Notes& notes);
/// Spells out the short form, a mapping from each alias to its product.
Tree alias_entries(Tree tree);

const std::vector<std::string>& stopped_keys();
/// The time in which stopped VMs are not billed; empty for an entry that says that they are.
Interval read_stopped(const Record& record);

Rounding parse_rounding(std::string_view text);
/// The states under the key `waive`.
std::vector<Symbol> read_waive(const Record& record);

const std::vector<std::string>& rate_keys();
Rate read_rate(const Record& record, const std::string& currency, Notes& notes);

const std::vector<std::string>& outage_keys();
Outage read_outage(const Record& record);

const std::vector<std::string>& gap_keys();
Outage read_accepted_gap(const Record& record);

const std::vector<std::string>& difference_keys();
AcceptedDifference read_accepted_difference(const Record& record);

}  // namespace gpuacct
