#include "reader.h"

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "live.h"
#include "quotas.h"

namespace gpuacct::gcloud {
namespace {

bool read_document(const Document& document, Intake& intake) {
  const Value head = document.head();
  const std::string_view kind = head["kind"].text();
  const bool is_page = kind == "compute#regionList" || head["quotaInfos"].exists();
  if (!is_page && kind != "compute#region" && kind != "compute#project" && !head["quotaId"].exists()) return false;

  auto& quotas = intake.draft<Quotas>();
  quotas.topics.mark(Topic::quotas);
  if (!is_page) {
    kind.empty() ? quotas.add_info(head) : quotas.add_compute(head);
    return true;
  }
  document.each("items", [&](Value region) { quotas.add_compute(region); });
  document.each("quotaInfos", [&](Value info) { quotas.add_info(info); });
  if (!head["nextPageToken"].text().empty()) {
    quotas.topics.notes(Topic::quotas)
        .incomplete("{}: it is one page of a longer list; gcloud gives the whole list", intake.name());
  }
  return true;
}

bool refuse_table(const TextFile&, std::string_view text, Intake&) {
  const std::string_view first = take_line(text);
  if (first.starts_with("NAME ") && contains(first, " DISKS_GB "))
    fail("gcloud's table has no GPU column; add --format=json");
  return false;
}

}  // namespace

Reader reader() {
  return {.long_lists = {"items", "quotaInfos"},
          .read_document = read_document,
          .read_text = refuse_table,
          .recipes = {{Platform::gcloud, Topic::quotas, "gcloud compute regions list --format=json"}},
          .fetch = fetch_projects};
}

}  // namespace gpuacct::gcloud
