#include "gpuacct/reports/quota_list.h"

#include <algorithm>

#include "columns.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

using namespace columns;

Cell describe_reach(const QuotaRow& row) {
  std::vector<std::string> parts;
  for (const Symbol member : row.quota->members) parts.push_back(member.str());
  if (!row.quota->reach.words.empty()) parts.push_back(row.quota->reach.words);
  return join(parts, ", ");
}

}  // namespace

Table quota_table(const std::vector<QuotaRow>& rows) {
  const auto of_another_project = [&](const QuotaRow& row) {
    return row.quota->project != rows.front().quota->project;
  };
  return tabulate<QuotaRow>(
      {{platform, [](const QuotaRow& r) -> Cell { return to_string(r.cluster->platform); }},
       {cluster, [](const QuotaRow& r) -> Cell { return r.cluster->name; }},
       {shown(project, std::ranges::any_of(rows, of_another_project) ? Shown::always : Shown::optional),
        [](const QuotaRow& r) -> Cell { return r.quota->project; }},
       {limit_scope, [](const QuotaRow& r) -> Cell { return r.quota->scope; }},
       {limit_metric, [](const QuotaRow& r) -> Cell { return r.quota->metric; }},
       {shown(limit_product, Shown::optional), [](const QuotaRow& r) -> Cell { return name_of(r.product); }},
       {shown(limit_class, Shown::optional),
        [](const QuotaRow& r) -> Cell { return to_string(r.quota->reach.quota_class); }},
       {{"limit", Kind::number, "In the platform's units; null if unlimited", Shown::always, false, "unlimited"},
        [](const QuotaRow& r) -> Cell { return r.quota->limit; }},
       {{"unlimited", Kind::flag, "True if there is no limit", Shown::wide},
        [](const QuotaRow& r) -> Cell { return !r.quota->limit; }},
       {{"used", Kind::number, "What counts against it; null if the input does not say", Shown::always, false, "?"},
        [](const QuotaRow& r) -> Cell { return r.quota->used; }},
       {{"free", Kind::number, "The limit less what is used, by other queues too; never below 0"},
        [](const QuotaRow& r) -> Cell { return r.quota->free(); }},
       {{"can_start", Kind::number, "What is free, capped by the limit on all regions together", Shown::wide},
        [](const QuotaRow& r) -> Cell { return r.can_start; }},
       {{"applies_to", Kind::text, "The projects that share it, or the pods that it counts", Shown::optional},
        describe_reach},
       {{"guaranteed", Kind::number, "The part of a queue's limit that is its own", Shown::optional},
        [](const QuotaRow& r) { return r.quota->queue ? Cell(r.quota->queue->guaranteed) : Cell(); }},
       {limit_borrowed, [](const QuotaRow& r) -> Cell { return r.quota->borrowed(); }}},
      rows);
}

}  // namespace gpuacct
