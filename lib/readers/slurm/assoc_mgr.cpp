#include <algorithm>
#include <map>

#include "gpuacct/base/text.h"
#include "lines.h"
#include "outputs.h"
#include "records.h"

/// The controller's copy of the limits of associations and QOS, with what is in use.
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
      bearer_.qos.empty() ? limits().add_association(bearer_) : limits().add_controllers_qos(bearer_.qos);
      if (!bearer_.user.empty()) names_[std::string(before(after(field("UserName"), "("), ")"))] = bearer_.user;
    } else if (line == "Account Limits" || line == "User Limits") {
      of_users_ = line == "User Limits";
    } else if (line == "No Users" && !bearer_.qos.empty()) {
      limits().add_unused_qos(bearer_.qos);
    } else if (!contains(line, "=") && fields.size() == 1) {
      // Older releases give a user's number alone.
      const Symbol user = names_.contains(line) ? names_.find(line)->second : name_in(line);
      bearer_ =
          of_users_ ? Bearer{.qos = bearer_.qos, .user = user} : Bearer{.qos = bearer_.qos, .account = Symbol(line)};
    }
    if (contains(line, "MaxTRESMinsPJ=")) open_ = false;
    if (!field("ParentAccount").empty() && bearer_.user.empty())
      limits().set_parent(bearer_.account, name_in(field("ParentAccount")));
    for (const LimitKind kind : limit_kinds) {
      const std::string_view list = field(kind == LimitKind::per_job ? "MaxTRESPJ" : name_of(kind));
      if (!list.empty()) limits().add(bearer_, kind, list);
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

bool read_assoc_mgr(const TextFile& file, std::string_view text, Intake& intake) {
  if (trim(take_line(text)) != "Current Association Manager state") return false;
  AssocMgr reader(intake);
  each_line(file, text, [&](std::string_view line) {
    // A whole output ends in an empty value, a use in brackets, or `No Users`.
    if (file.ends_at(line) && !trim(line).ends_with('=') && !line.ends_with(')') && trim(line) != "No Users" &&
        line.back() != '\r')
      fail("the last line is cut off; save '{}' again, whole", limits_command);
    reader.read(line);
  });
  reader.check_whole();
  reader.limits();
  return true;
}

}  // namespace gpuacct::slurm
