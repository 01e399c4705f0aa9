#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "outputs.h"
#include "records.h"

/// `sacctmgr --json show qos` and `show associations`, and slurmrestd's lists of the same.
namespace gpuacct::slurm {
namespace {

/// As sacctmgr prints it: `cpu=64,gres/gpu=16`. Memory is in MiB in both.
std::string tres_list(Value entries) {
  std::vector<std::string> parts;
  for (const Value entry : entries.items()) {
    const auto count = entry["count"].integer();
    if (!count || *count < 0) continue;
    const std::string name = entry["name"].scalar();
    parts.push_back(fmt::format("{}{}{}={}", entry["type"].text(), name.empty() ? "" : "/", name, *count));
  }
  return join(parts, ",");
}

std::vector<std::string> texts_of(Value list) {
  std::vector<std::string> texts;
  for (const Value item : list.items()) texts.push_back(item.scalar());
  return texts;
}

bool is_deleted(Value record) { return std::ranges::count(texts_of(record["flags"]), "DELETED") > 0; }

void add_qos(Value qos, Limits& limits) {
  const Bearer bearer{.qos = Symbol(qos["name"].scalar())};
  if (bearer.qos.empty()) fail("a QOS has no name; save sacctmgr's output again, unedited");
  const Value tres = qos["limits"]["max"]["tres"];
  limits.add(bearer, LimitKind::group, tres_list(tres["total"]));
  limits.add(bearer, LimitKind::group_minutes, tres_list(tres["minutes"]["total"]));
  limits.add(bearer, LimitKind::per_job, tres_list(tres["per"]["job"]));
  limits.add(bearer, LimitKind::per_user, tres_list(tres["per"]["user"]));
  limits.add(bearer, LimitKind::per_account, tres_list(tres["per"]["account"]));
}

void add_association(Value association, Limits& limits) {
  const Bearer bearer{{},
                      Symbol(association["account"].scalar()),
                      Symbol(association["user"].scalar()),
                      Symbol(association["partition"].scalar())};
  if (bearer.account.empty()) fail("an association names no account; save sacctmgr's output again, unedited");
  limits.add_association(bearer);
  limits.allow(bearer, join(texts_of(association["qos"]), ","), association["default"]["qos"].text());
  const Symbol parent(association["parent_account"].scalar());
  if (!parent.empty() && bearer.user.empty()) limits.set_parent(bearer.account, parent);
  const Value tres = association["max"]["tres"];
  limits.add(bearer, LimitKind::group, tres_list(tres["total"]));
  limits.add(bearer, LimitKind::group_minutes, tres_list(tres["group"]["minutes"]));
  limits.add(bearer, LimitKind::per_job, tres_list(tres["per"]["job"]));
}

}  // namespace

bool read_json_limits(const Document& document, Symbol cluster, Intake& intake) {
  const Value head = document.head();
  const std::string_view qos = head["QOS"].exists() ? "QOS" : "qos";
  if (!head[qos].is_array() && !head["associations"].is_array()) return false;
  const auto limits_of = [&](Symbol name) -> Limits& {
    auto& records = intake.draft<Records>(name);
    records.topics.mark(Topic::quotas);
    return records.limits;
  };
  if (document.size("associations") == 0) limits_of(cluster);
  document.each(qos, [&](Value each) {
    if (!is_deleted(each)) add_qos(each, limits_of(cluster));
  });
  document.each("associations", [&](Value each) {
    if (!is_deleted(each)) add_association(each, limits_of(Symbol(each["cluster"].scalar())));
  });
  return true;
}

}  // namespace gpuacct::slurm
