#include "gpuacct/statements/statement.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "gpuacct/base/names.h"
#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"

namespace gpuacct {
namespace {

constexpr std::size_t most_workloads = 10;

/// Empty if nobody of that kind pays. Projects of one name in two clusters may be different people's.
std::string payer_of(Addressee by, Symbol cluster, Symbol project, const Payer& payer) {
  if (by == Addressee::project)
    return cluster.empty() ? project.str() : fmt::format("{} ({})", project.str(), cluster.str());
  return (by == Addressee::pi ? payer.pi : by == Addressee::institution ? payer.institution : payer.cost_code).str();
}

/// A payer whose name is written in two ways is one, as for credits and filters.
std::string identity_of(Addressee by, const std::string& payer) {
  return by == Addressee::project ? payer : lower(payer);
}

std::string number_of(const std::string& month, Addressee by, const std::string& payer, std::size_t revision) {
  const auto digest = static_cast<std::uint64_t>((Row() << name_in(addressee_names(), by) << payer).checksum());
  return fmt::format("{}-{:010X}{}", month, digest >> 24U, revision == 0 ? "" : fmt::format("-R{}", revision + 1));
}

/// Goes over the month's own usage for each statement's days and workloads.
class Activity {
 public:
  Activity(const PricingBasis& basis, Addressee by, std::map<std::string, Statement>& statements)
      : basis_(basis), by_(by), statements_(statements) {
    for (Instant at = basis.period.start; at < basis.period.end; at = days_.back().end)
      days_.push_back(basis.terms.zone.day_of(at));
  }

  void add(const Cluster& cluster) {
    Downtime downtime(basis_.terms.outages, cluster.name);
    Filter everything;
    each_charge(cluster, basis_.period, basis_.terms, everything, [&](const Charge& charge) {
      if (charge.quote.rate == nullptr || !charge.relief.billable || charge.billed() == 0) return;
      const Fraction per_second =
          to_hours(charge.units.count * charge.quote.rate->price.per_hour * (1 - charge.relief.discount));
      std::map<Statement*, Fraction> shares;
      for (const Stake& stake : stakes_of(charge.payer, charge.stakes)) {
        const auto found =
            statements_.find(identity_of(by_, payer_of(by_, cluster.name, charge.usage->project, stake.payer)));
        if (found != statements_.end()) shares[&found->second] += stake.share;
      }
      for (const auto& [statement, share] : shares) add(*statement, cluster.name, charge, per_second * share, downtime);
    });
  }

  void finish() {
    for (auto& [key, workload] : workloads_) std::get<Statement*>(key)->largest.push_back(std::move(workload));
    for (auto& [payer, statement] : statements_) {
      std::vector<Statement::Workload>& largest = statement.largest;
      std::erase_if(largest, [](const Statement::Workload& each) { return each.cost.is_zero(); });
      const auto last = largest.begin() + static_cast<std::ptrdiff_t>(std::min(most_workloads, largest.size()));
      std::ranges::partial_sort(largest, last, [](const auto& left, const auto& right) {
        return std::tie(right.cost, left.when, left.name, left.project) <
               std::tie(left.cost, right.when, right.name, right.project);
      });
      largest.erase(last, largest.end());
    }
  }

 private:
  void add(Statement& statement, Symbol cluster, const Charge& charge, const Fraction& per_second, Downtime& downtime) {
    const Usage& usage = *charge.usage;
    // Rounding each term keeps the sums' denominators small.
    const auto cost_of = [&](Seconds billed) { return (per_second * billed).rounded(9); };
    for (auto each = std::ranges::upper_bound(days_, charge.when.start, {}, &Interval::end);
         each != days_.end() && each->start < charge.when.end; ++each) {
      const Interval part = charge.when.clip(*each);
      statement.cost_by_day[each->start] +=
          cost_of(part.length() - (charge.outage == 0 ? 0 : downtime.within(part, usage.nodes)));
    }
    Statement::Workload& workload = workloads_[{&statement, cluster.id(), usage.project.id(),
                                                usage.uid.empty() ? usage.workload.view() : usage.uid.str()}];
    std::tie(workload.cluster, workload.project, workload.user) = std::tie(cluster, usage.project, usage.user);
    workload.name = usage.workload.view();
    workload.when.widen(charge.when);
    workload.cost += cost_of(charge.billed());
    if (charge.share != nullptr)
      workload.gpu_hours += to_hours(charge.share->cards().value_or(0) * charge.billed()).rounded(9);
  }

  const PricingBasis& basis_;
  Addressee by_;
  std::map<std::string, Statement>& statements_;
  std::vector<Interval> days_;
  std::map<std::tuple<Statement*, std::uint32_t, std::uint32_t, std::string_view>, Statement::Workload> workloads_;
};

/// True if adjustments have left none of the project's charges for the month without a payer, or refunds cancel those
/// that are left. A refund or a credit moves to a new payer with its charge.
bool is_settled(Symbol project, const ClosedMonth& month, Addressee by) {
  std::optional<Fraction> charged = Fraction();
  std::optional<Fraction> net = Fraction();
  for (const InvoiceLine& line : month.adjusted_charges) {
    if (line.project != project || !payer_of(by, line.cluster, line.project, line.payer).empty()) continue;
    add_known(net, line.owed());
    if (line.kind != LineKind::refund) add_known(charged, line.owed());
  }
  return charged == 0 || net == 0;
}

/// `lines` are those of the invoice that have no payer. In a closed month they stay so. But a correction takes them
/// back on a later invoice and bills the payer there, and then neither of the two lines belongs on a statement.
void report_unpaid(const std::vector<InvoiceLine>& lines, const Invoice& invoice, Addressee by, Notes& notes) {
  const std::vector<ClosedMonth>& closed = invoice.closed_months;
  std::map<std::pair<Symbol, std::vector<ClosedMonth>::const_iterator>, std::optional<Fraction>> owed;
  for (const InvoiceLine& line : lines) {
    const auto month = std::ranges::find_if(closed, [&](const ClosedMonth& each) { return line.is_for(each.period); });
    add_known(owed.try_emplace({line.project, month}, Fraction()).first->second, line.owed());
  }
  for (const auto& [key, amount] : owed) {
    const auto& [project, month] = key;
    if (amount == 0) continue;
    const std::string fault =
        fmt::format("{} has no {} for {} {}, so that is on no statement", project.str(), name_in(addressee_names(), by),
                    amount ? amount->decimal(2, 2) : "an unknown amount of", lines.front().currency);
    if (month == closed.end()) {
      notes.incomplete({"line-without-payer", project}, "{}; name one in the projects table", fault);
    } else if (is_settled(project, *month, by)) {
      notes.note({"payer-corrected", project}, "{}; the adjustment to {} has settled it", fault, month->name);
    } else {
      notes.incomplete({"line-without-payer", project},
                       "{}; name one in the projects table, and then run 'gpuacct invoice --month {} --adjust --book'",
                       fault, month->name);
    }
  }
}

std::set<std::string> addresses_of(const InvoiceLine& line, const Config& config, const NameIndex& entry_names) {
  std::set<std::string> found;
  if (line.kind == LineKind::subsidy) {
    for (const Credit& credit : config.accounts.credits) {
      if (credit.paid_by == line.payer.institution) found.insert(credit.emails.begin(), credit.emails.end());
    }
    return found;
  }
  const Symbol cluster = key_of(line).after(config.terms.renamed).cluster;
  std::vector<std::size_t> positions;
  for (const Symbol name : {line.project, line.payer.project_id})
    std::ranges::copy(entry_names.named(name), std::back_inserter(positions));
  for (const std::size_t index : positions) {
    const ProjectEntry& entry = config.terms.projects.entries()[index];
    const auto agrees = [&](Symbol Payer::* field) {
      return (entry.payer.*field).empty() || entry.payer.*field == line.payer.*field;
    };
    const bool is_its = is_same_name(entry.project, line.project) || entry.project == line.payer.project_id;
    if (is_its && (entry.cluster.empty() || entry.cluster == cluster) && entry.when.overlaps(line.charged) &&
        agrees(&Payer::pi) && agrees(&Payer::institution) && agrees(&Payer::cost_code))
      found.insert(entry.emails.begin(), entry.emails.end());
  }
  if (found.empty() && is_mail_address(line.payer.pi.str())) found.insert(line.payer.pi.str());
  return found;
}

}  // namespace

const std::vector<std::string>& addressee_names() {
  static const std::vector<std::string> names{"pi", "institution", "cost_code", "project"};
  return names;
}

std::optional<Money> Statement::total() const {
  std::optional<Fraction> sum = Fraction();
  for (const InvoiceLine& line : lines) add_known(sum, line.owed());
  return sum ? std::optional(Money::rounded(*sum)) : std::nullopt;
}

std::string Statement::file_stem() const {
  constexpr std::size_t longest = 60;
  std::string name = payer.substr(0, longest);
  std::ranges::replace_if(name, [](char c) { return !is_letter(c) && !is_digit(c); }, ' ');
  return number + (trim(name).empty() ? "" : "-") + join(words(name), "-");
}

std::vector<Statement> statements_of(const Invoice& invoice, Addressee by, std::size_t revision, Notes& notes) {
  std::map<std::string, Statement> by_payer;
  std::vector<InvoiceLine> unpaid;
  for (const InvoiceLine& line : invoice.lines) {
    const std::string payer = line.kind == LineKind::subsidy ? line.payer.institution.str()
                                                             : payer_of(by, line.cluster, line.project, line.payer);
    if (payer.empty()) {
      unpaid.push_back(line);
      continue;
    }
    Statement& statement = by_payer[identity_of(by, payer)];
    statement.payer = std::max(statement.payer, payer);
    statement.lines.push_back(line);
  }
  report_unpaid(unpaid, invoice, by, notes);

  const PricingBasis& basis = invoice.basis;
  const catalogue::InUse catalogue(basis.terms.catalogue);
  Activity activity(basis, by, by_payer);
  for (const Cluster& cluster : basis.clusters) activity.add(cluster);
  activity.finish();

  std::vector<Statement> statements;
  for (auto& [payer, statement] : by_payer) {
    const std::vector<InvoiceLine>& lines = statement.lines;
    if (std::ranges::any_of(lines, [&](const InvoiceLine& line) { return line.currency != basis.terms.currency; }))
      fail("{} is owed in several currencies, which one statement cannot add up; use 'gpuacct invoice'",
           quote(statement.payer));
    statement.number = number_of(basis.terms.zone.format(basis.period.start, "%Y-%m"), by, payer, revision);
    statements.push_back(std::move(statement));
  }
  std::ranges::sort(statements, {}, &Statement::payer);
  return statements;
}

std::vector<std::string> addresses_of(const Statement& statement, const Config& config, const NameIndex& entry_names) {
  std::set<std::string> common = addresses_of(statement.lines.front(), config, entry_names);
  for (const InvoiceLine& line : statement.lines) {
    const std::set<std::string> own = addresses_of(line, config, entry_names);
    std::erase_if(common, [&](const std::string& address) { return !own.contains(address); });
  }
  const Symbol pi = statement.lines.front().payer.pi;
  const bool has_one_pi =
      std::ranges::all_of(statement.lines, [&](const InvoiceLine& line) { return is_same_name(line.payer.pi, pi); });
  if (common.empty() && has_one_pi && is_mail_address(pi.str())) common.insert(pi.str());
  return {common.begin(), common.end()};
}

}  // namespace gpuacct
