#include <algorithm>

#include "columns.h"
#include "gpuacct/base/text.h"
#include "lines.h"
#include "outputs.h"
#include "records.h"

/// The limits of associations and QOS: the database's tables, and the controller's copy with what is in use.
namespace gpuacct::slurm {
namespace {

/// `alice(61001)` and `root(1)` without their numbers.
Symbol name_in(std::string_view text) { return Symbol(trim(before(text, "("))); }

/// Reads `scontrol show assoc_mgr` line by line.
class AssocMgr {
 public:
  explicit AssocMgr(Intake& intake) : intake_(intake) {}

  void read(std::string_view line) {
    const std::vector<std::string_view> fields = words(line);
    const auto field = [&](std::string_view key) {
      const auto found = std::ranges::find(fields, key, [](std::string_view pair) { return before(pair, "="); });
      return found == fields.end() ? std::string_view() : after(*found, "=");
    };
    line = trim(line);
    if (line.starts_with("UserName=")) {
      names_[std::string(before(after(fields[0], "("), ")"))] = name_in(field("UserName"));
      return;
    }
    if (line.starts_with("ClusterName=") || line.starts_with("QOS=")) {
      check_whole();
      cluster_ = line.starts_with("QOS=") ? cluster_ : Symbol(field("ClusterName"));
      bearer_ = {name_in(field("QOS")), Symbol(field("Account")), name_in(field("UserName")),
                 Symbol(field("Partition"))};
      open_ = true;
      if (bearer_.qos.empty()) limits().add_association(bearer_);
      if (!bearer_.user.empty()) names_[std::string(before(after(field("UserName"), "("), ")"))] = bearer_.user;
    } else if (line == "Account Limits" || line == "User Limits") {
      of_users_ = line == "User Limits";
    } else if (!contains(line, "=") && fields.size() == 1) {
      // Older releases give a user's number alone.
      const Symbol user = names_.contains(line) ? names_.find(line)->second : name_in(line);
      bearer_ =
          of_users_ ? Bearer{.qos = bearer_.qos, .user = user} : Bearer{.qos = bearer_.qos, .account = Symbol(line)};
    }
    if (contains(line, "MaxTRESMinsPJ=")) open_ = false;
    if (!field("ParentAccount").empty() && bearer_.user.empty())
      limits().set_parent(bearer_.account, name_in(field("ParentAccount")));
    for (const std::string_view kind : {"GrpTRES", "GrpTRESMins", "MaxTRESPJ", "MaxTRESPU", "MaxTRESPA"}) {
      if (!field(kind).empty()) limits().add(bearer_, kind == "MaxTRESPJ" ? "MaxTRES" : kind, field(kind));
    }
  }

  void check_whole() const {
    if (open_)
      fail("the record of {} is cut off; save '{}' again, whole",
           quote((bearer_.qos.empty() ? bearer_.account : bearer_.qos).str()), limits_command);
  }

  Limits& limits() {
    auto& records = intake_.draft<Records>(cluster_);
    records.topics.mark(Topic::quotas);
    return records.limits;
  }

 private:
  Intake& intake_;
  Symbol cluster_;
  Bearer bearer_;
  bool of_users_ = false;
  bool open_ = false;
  std::map<std::string, Symbol, std::less<>> names_;  ///< By user id.
};

}  // namespace

bool begins_limits(std::string_view line) {
  if (line.starts_with("Current Association Manager state")) return true;
  const auto is_heading = [](char c) { return is_letter(c) || c == ' ' || c == '|'; };
  return (contains(line, "GrpTRES") || contains(line, "MaxTRES")) && std::ranges::all_of(line, is_heading);
}

bool read_assoc_mgr(const TextFile& file, std::string_view text, Intake& intake) {
  if (trim(take_line(text)) != "Current Association Manager state") return false;
  AssocMgr reader(intake);
  each_line(file, text, [&](std::string_view line) { reader.read(line); });
  reader.check_whole();
  reader.limits();
  return true;
}

bool read_sacctmgr(const TextFile& file, std::string_view text, Intake& intake) {
  const std::string_view header = take_line(text);
  if (!begins_limits(header)) return false;
  if (!contains(header, "|")) fail("sacctmgr cuts its columns to fit; add -P, or use '{}'", limits_command);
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
  each_line(file, text, [&](std::string_view line) {
    columns.split(line, cells);
    const auto value = [&](std::initializer_list<std::string_view> headings) {
      return trim(cell(cells, columns.find(headings)));
    };
    if (line.find_first_not_of("| ") == std::string::npos) return;
    if (trim(cell(cells, account ? account : qos)).empty())
      fail("this row names no {}; save sacctmgr's output again, unedited", account ? "account" : "QOS");
    Limits& limits = limits_of(Symbol(value({"Cluster"})));
    const Bearer bearer{Symbol(trim(cell(cells, qos))), Symbol(value({"Account"})), Symbol(value({"User"})),
                        Symbol(value({"Partition"}))};
    if (account) {
      limits.add_association(bearer);
      if (!value({"QOS"}).empty()) limits.allow(bearer, value({"QOS"}), value({"Def QOS"}));
      const std::string_view parent = value({"ParentName", "Par Name"});
      if (!parent.empty() && bearer.user.empty()) limits.set_parent(bearer.account, Symbol(parent));
    }
    for (const std::string_view kind : {"GrpTRES", "GrpTRESMins", "MaxTRES", "MaxTRESPU", "MaxTRESPA"})
      limits.add(bearer, kind, value({kind}));
  });
  return true;
}

}  // namespace gpuacct::slurm
