#include <algorithm>
#include <map>
#include <set>

#include "clock.h"
#include "columns.h"
#include "gpuacct/base/text.h"
#include "gpuacct/model/totals.h"
#include "gres.h"
#include "lines.h"
#include "outputs.h"
#include "records.h"

/// `sreport cluster AccountUtilizationByUser`. An account's own row also has the time of the accounts below it, and
/// the idle time of its reservations, so the time of its jobs is the sum of its users' rows.
namespace gpuacct::slurm {
namespace {

struct Banner {
  Interval when;
  Seconds unit = 1;
  bool used_zone = false;
};

[[noreturn]] void refuse(std::string_view why) { fail("{}; use \"{}\"", why, totals_command(Platform::slurm)); }

/// `Cluster/Account/User Utilization 2025-03-31T00:00:00 - 2025-04-01T23:59:59 (172800 secs)`, and the line below it.
Banner read_banner(std::string_view title, std::string_view units, const TimeZone& zone) {
  if (!title.starts_with("Cluster/Account/User ") && !title.starts_with("Cluster/User/Account "))
    refuse("this sreport output does not give the time of each account's users");
  const std::string_view times = after(title, "Utilization ");
  const auto length = to_integer(before(after(times, " ("), " secs)"));
  Clock clock(zone);
  const auto start = clock.read(before(times, " - "));
  const auto last = clock.read(before(after(times, " - "), " ("));
  if (!start || !last || !length || *length <= 0) refuse("the title does not say which time this report covers");
  if (last->earlier + 1 - start->earlier != *length && last->later + 1 - start->earlier != *length) {
    fail(
        "in {} the times of the title are not {} seconds apart, so it is from another zone; name it with "
        "--input-timezone",
        zone.name(), *length);
  }
  const Seconds unit = contains(units, "Seconds") ? 1 : contains(units, "Minutes") ? minute : hour;
  if (unit == hour && !contains(units, "Hours")) refuse("this report has percentages and no times");
  return {{start->earlier, start->earlier + *length}, unit, clock.used_zone()};
}

/// The rows of one cluster.
class ReportRows {
 public:
  void add(Symbol account, bool is_user, Symbol unit, std::int64_t used) {
    units_.insert(unit);
    if (!is_user) {
      accounts_.insert(account);
      has_use_ = has_use_ || used > 0;
      return;
    }
    Sum& sum = users_[{account, unit}];
    sum.used += used;
    ++sum.rows;
  }

  [[nodiscard]] std::vector<Witness> witnesses(const Banner& banner, Symbol advice) const {
    // Without its users' rows, an account's time cannot be told from that of the accounts below it.
    if (users_.empty() && has_use_) return {};
    std::vector<Witness> all;
    const auto add = [&](Symbol project, Symbol unit, std::optional<Fraction> amount) {
      all.push_back({Witness::Kind::total, unit, Symbol("sreport"), project, {}, banner.when, amount, advice});
    };
    std::map<Symbol, Fraction> totals;
    for (const auto& [key, sum] : users_) {
      const auto [account, unit] = key;
      const Fraction rounding = banner.unit == 1 ? Fraction() : Fraction(Fraction::Wide{sum.rows} * banner.unit, 2);
      add(account, unit, sum.used * banner.unit - rounding);
      add(account, unit, sum.used * banner.unit + rounding);
      // Someone who may not see an account's row sees only their own part of it.
      if (!accounts_.contains(account)) add(account, unit, std::nullopt);
      totals[unit] += sum.used * banner.unit;
    }
    const bool is_whole = units_.empty() || accounts_.contains(Symbol("root"));
    for (const Symbol unit : units_.empty() ? std::set{Symbol("gpu")} : units_)
      add({}, unit, is_whole ? std::optional(totals[unit]) : std::nullopt);
    return all;
  }

 private:
  struct Sum {
    Fraction used;
    std::int64_t rows = 0;
  };

  std::map<std::pair<Symbol, Symbol>, Sum> users_;  ///< By account and unit.
  std::set<Symbol> accounts_;
  std::set<Symbol> units_;
  bool has_use_ = false;
};

/// `gpu:a100` for `gres/gpu:a100`; empty for what is no GPU.
Symbol unit_named(std::string_view tres) {
  const auto unit = strip_prefix(tres, "gres/") ? unit_of(before(tres, ":"), after(tres, ":")) : std::nullopt;
  return unit ? Symbol(lower(tres)) : Symbol();
}

std::map<Symbol, ReportRows> read_rows(const TextFile& file, std::string_view text) {
  const std::string_view header = take_line(text);
  std::string_view below_dashes = text;
  const Columns columns(header, take_line(below_dashes));
  const auto cluster = columns.find({"Cluster"});
  const auto account = columns.find({"Account"});
  const auto login = columns.find({"Login"});
  const auto tres = columns.find({"TRES Name"});
  const auto used = columns.find({"Used"});
  if (!account || !login || !tres || !used) refuse("this report lacks the Account, Login, TRES Name or Used column");
  if (columns.has_dashes()) text = below_dashes;
  if (file.ends_at(text) && !text.empty() && !columns.has_dashes())
    fail("its last row has no line end, so it may be cut off; save it again, or add the line end if it is whole");
  std::map<Symbol, ReportRows> clusters;
  Columns::Cells cells;
  each_line(file, text, [&](std::string_view line) {
    columns.split(line, cells);
    for (const auto column : {cluster, account, tres, used}) {
      if (column && columns.has_dashes() && columns.may_be_cut(line, cells, *column))
        refuse(fmt::format("sreport cut the cell {} to fit its column", quote(cells[*column])));
    }
    if (cell(cells, cluster).starts_with("FED:")) fail("this report adds up a federation; run sreport with --local");
    const Symbol unit = unit_named(cells[*tres]);
    if (unit.empty()) return;
    const auto amount = to_integer(before(cells[*used], "("));
    if (!amount || *amount < 0) refuse(quote(cells[*used]) + " is not an amount of time");
    clusters[Symbol(cell(cells, cluster))].add(Symbol(cells[*account]), !cells[*login].empty(), unit, *amount);
  });
  if (clusters.empty() && !trim(text).empty()) refuse("this report has no row of GPUs");
  if (clusters.empty()) clusters[Symbol()];
  return clusters;
}

}  // namespace

bool begins_sreport(std::string_view text) {
  if (!text.starts_with("--------------------")) return false;
  take_line(text);
  const std::string_view title = take_line(text);
  return title.ends_with(" secs)") || contains(title, " Utilization ");
}

bool read_sreport(const TextFile& file, std::string_view text, Intake& intake) {
  if (!begins_sreport(text)) return false;
  const ReadOptions& options = intake.options();
  take_line(text);
  const std::string_view title = take_line(text);
  const Banner banner = read_banner(title, take_line(text), options.zone());
  take_line(text);
  const Symbol advice(banner.used_zone && !options.input_zone
                          ? fmt::format("sreport's times were read in {}, and --input-timezone names another zone",
                                        options.zone().name())
                          : "");
  for (const auto& [cluster, rows] : read_rows(file, text)) {
    auto& records = intake.draft<Records>(cluster);
    records.topics.mark(Topic::totals);
    // A report on a period that is not over is dropped, since it would later pass for a complete one.
    if (banner.when.end + (options.asked ? totals_lag : 0) > options.now) continue;
    std::ranges::move(rows.witnesses(banner, advice), std::back_inserter(records.accounting.totals));
  }
  return true;
}

}  // namespace gpuacct::slurm
