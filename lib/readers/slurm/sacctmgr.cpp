#include <algorithm>

#include "columns.h"
#include "gpuacct/base/text.h"
#include "lines.h"
#include "outputs.h"
#include "records.h"

/// The limits of associations and QOS, from the database.
namespace gpuacct::slurm {

bool begins_limits(std::string_view line) {
  if (line.starts_with("Current Association Manager state")) return true;
  const auto is_heading = [](char c) { return is_letter(c) || contains(" |;\t", {&c, 1}); };
  if (!std::ranges::all_of(line, is_heading)) return false;
  const std::string headings = heading_key(line);
  return contains(headings, "GRPTRES") || contains(headings, "MAXTRES");
}

bool read_sacctmgr(const TextFile& file, std::string_view text, Intake& intake) {
  const std::string_view header = take_line(text);
  if (!begins_limits(header)) return false;
  if (header.find_first_of("|;\t") == std::string_view::npos)
    fail("sacctmgr cuts its columns to fit; add -P, or use '{}'", limits_command);
  const Columns columns(header, "");
  const auto account = columns.find({"Account"});
  const auto qos = account ? std::nullopt : columns.find({"Name"});
  if (!qos && !(account && columns.find({"User"})))
    fail("this sacctmgr output lacks the Account and User, or the QOS's Name; use '{}'", limits_command);
  Columns::Cells cells;
  const auto limits_of = [&](Symbol cluster) -> Limits& {
    auto& records = intake.draft<Records>(cluster);
    records.topics.mark(Topic::quotas);
    return records.limits;
  };
  if (trim(text).empty()) limits_of({});
  each_row(file, text, [&](std::string_view line) {
    columns.split(line, cells);
    const auto value = [&](std::initializer_list<std::string_view> headings) {
      return trim(cell(cells, columns.find(headings)));
    };
    if (trim(cell(cells, account ? account : qos)).empty())
      fail("this row names no {}; save sacctmgr's output again, unedited", account ? "account" : "QOS");
    Limits& limits = limits_of(Symbol(value({"Cluster"})));
    const Bearer bearer{Symbol(trim(cell(cells, qos))), Symbol(value({"Account"})), Symbol(value({"User"})),
                        Symbol(value({"Partition"}))};
    if (account) {
      limits.add_association(bearer);
      limits.allow(bearer, value({"QOS"}), value({"Def QOS"}));
      const std::string_view parent = value({"ParentName", "Par Name"});
      if (!parent.empty() && bearer.user.empty()) limits.set_parent(bearer.account, Symbol(parent));
    }
    for (const LimitKind kind : limit_kinds) {
      if (columns.find({name_of(kind)})) limits.add(bearer, kind, value({name_of(kind)}));
    }
  });
  return true;
}

}  // namespace gpuacct::slurm
