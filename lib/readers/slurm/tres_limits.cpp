#include "tres_limits.h"

#include <algorithm>

#include <limits>
#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gres.h"
#include "outputs.h"

namespace gpuacct::slurm {
namespace {

constexpr std::string_view all_gpus = "gres/gpu";

bool is_for_each(LimitKind kind) { return kind == LimitKind::per_user || kind == LimitKind::per_account; }

/// `physics`, `physics/bob`, `qos:gpulimit/carol`.
Symbol scope_of(const Bearer& bearer) {
  std::vector<std::string> parts;
  if (!bearer.qos.empty()) parts.push_back("qos:" + bearer.qos.str());
  for (const Symbol part : {bearer.account, bearer.user, bearer.partition}) {
    if (!part.empty()) parts.push_back(part.str());
  }
  return Symbol(join(parts, "/"));
}

Raise raise_for(const Bearer& bearer, LimitKind kind, const std::string& tres) {
  if (tres == "mem") return {};  // sacctmgr takes MiB, and a Quota has bytes.
  const auto is = [](std::string_view key, Symbol name) {
    return name.empty() ? "" : " " + shell_word(fmt::format("{}={}", key, name.str()));
  };
  const std::string target =
      !bearer.qos.empty() ? "qos where" + is("name", bearer.qos)
      : bearer.user.empty()
          ? "account where" + is("name", bearer.account)
          : "user where" + is("name", bearer.user) + is("account", bearer.account) + is("partition", bearer.partition);
  return {.before =
              fmt::format("sacctmgr modify {} set {}", target, shell_word(fmt::format("{}={}=", name_of(kind), tres)))};
}

std::string describe_reach(const Bearer& bearer, LimitKind kind) {
  std::vector<std::string> parts;
  if (kind == LimitKind::per_job) parts.emplace_back("each job");
  if (kind == LimitKind::group_minutes) parts.emplace_back("minutes held");
  if (!bearer.user.empty()) parts.push_back("user " + bearer.user.str());
  if (bearer.user.empty() && kind == LimitKind::per_user) parts.emplace_back("each user");
  if (bearer.account.empty() && kind == LimitKind::per_account) parts.emplace_back("each account");
  if (!bearer.qos.empty()) parts.push_back("QOS " + bearer.qos.str());
  if (!bearer.partition.empty()) parts.push_back("partition " + bearer.partition.str());
  return join(parts, ", ");
}

/// The job's amount of a TRES. One that is not listed is 0, since a job lists every tracked TRES that it has.
Fraction amount_in(std::string_view list, std::string_view tres) {
  for (const std::string_view entry : split(list, ',')) {
    if (before(entry, "=") == tres) return parse_tres_amount(tres, after(entry, "="));
  }
  return {};
}

}  // namespace

std::string_view name_of(LimitKind kind) {
  constexpr std::array<std::string_view, limit_kinds.size()> names{"GrpTRES", "GrpTRESMins", "MaxTRES", "MaxTRESPA",
                                                                   "MaxTRESPU"};
  return names.at(static_cast<std::size_t>(kind));
}

Symbol Limits::Key::metric() const { return Symbol(fmt::format("{}:{}", name_of(kind), tres)); }

void Limits::put(const Key& key, const Figures& figures) {
  const auto [entry, is_new] = limits_.try_emplace(key, figures);
  // If two inputs have one limit, prefer the controller's, which is enforced and has the use. Otherwise the tighter.
  const auto rank = [](const Figures& f) { return std::tuple(!f.used, !f.limit, f.limit, -f.used.value_or(0)); };
  if (!is_new && rank(figures) < rank(entry->second)) entry->second = figures;
}

void Limits::add(const Bearer& bearer, LimitKind kind, std::string_view list) {
  if (kind == LimitKind::per_user && bearer == Bearer{.qos = bearer.qos}) qos_in_full_.insert(bearer.qos.str());
  if (list.empty()) return;
  within(name_of(kind), [&] {
    for (const std::string_view entry : split(list, ',')) {
      const std::string_view tres = before(entry, "=");
      const std::string_view value = after(entry, "=");
      if (value.empty() || contains(value, "(") != value.ends_with(')'))
        fail("{} is cut short; save '{}' again, whole", quote(entry), limits_command);
      const bool is_set = before(value, "(") != "N";
      // An account without a limit still has a row, so that it is known to have none.
      const bool is_headline =
          kind == LimitKind::group && tres == all_gpus && bearer.user.empty() && bearer.qos.empty();
      if (!is_set && !is_headline) continue;
      Figures figures;
      if (is_set) figures.limit = parse_tres_amount(tres, before(value, "("));
      if (value.ends_with(')')) figures.used = parse_tres_amount(tres, before(after(value, "("), ")"));
      has_use_ = has_use_ || figures.used;
      put({bearer, kind, std::string(tres)}, figures);
    }
  });
}

void Limits::add_association(const Bearer& bearer) {
  associations_.insert(bearer);
  put({{.account = bearer.account}, LimitKind::group, std::string(all_gpus)}, {});
}

void Limits::allow(const Bearer& bearer, std::string_view list, std::string_view usual) {
  if (!usual.empty()) default_qos_[bearer] = Symbol(usual);
  // WithRawQOS also lists how the association differs from its parent: `+big,-small,normal`.
  const auto names = split(list, ',');
  const auto is_plain = [](std::string_view name) { return name.find_first_not_of("+-") == 0; };
  if (std::ranges::none_of(names, is_plain)) return;
  for (std::string_view name : names) {
    if (is_plain(name) || strip_prefix(name, "+")) allowed_qos_[bearer].emplace(name);
  }
}

void Limits::absorb(Limits& other) {
  controllers_qos_.merge(other.controllers_qos_);
  unused_qos_.merge(other.unused_qos_);
  qos_in_full_.merge(other.qos_in_full_);
  for (const auto& [key, figures] : other.limits_) put(key, figures);
  associations_.merge(other.associations_);
  parents_.merge(other.parents_);
  for (auto& [association, names] : other.allowed_qos_) allowed_qos_[association].merge(names);
  default_qos_.merge(other.default_qos_);
  has_use_ = has_use_ || other.has_use_;
}

/// The controller does not say who may use a QOS, so an association may use any unless sacctmgr lists its own.
void Limits::index_qos() {
  for (const Bearer& association : associations_) {
    const auto allowed = allowed_qos_.find(association);
    if (allowed == allowed_qos_.end()) {
      users_of_any_qos_.push_back(association);
      continue;
    }
    for (const Symbol qos : allowed->second) users_by_qos_[qos].push_back(association);
  }
}

std::vector<Bearer> Limits::users_of(Symbol qos) const {
  std::vector<Bearer> users = users_of_any_qos_;
  if (users_by_qos_.contains(qos)) std::ranges::copy(users_by_qos_.at(qos), std::back_inserter(users));
  return users;
}

void Limits::index_accounts() {
  const Symbol root("root");
  std::set<Symbol> all_qos;
  for (const auto& [key, figures] : limits_) all_qos.insert(key.bearer.qos);
  all_qos.erase(Symbol());
  for (const Symbol qos : all_qos) {
    for (const Bearer& user : users_of(qos)) {
      if (user.account == root) continue;
      accounts_[{.qos = qos}].insert(user.account);
      accounts_[{.qos = qos, .user = user.user}].insert(user.account);
    }
  }
  for (const Bearer& association : associations_) {
    if (association.account == root) continue;
    for (const Bearer& above : bearers_of({.account = association.account}))
      accounts_[above].insert(association.account);
  }
}

std::vector<Symbol> Limits::accounts_of(const Bearer& bearer) const {
  const auto found = accounts_.find(bearer);
  if (found != accounts_.end()) return {found->second.begin(), found->second.end()};
  return bearer.account.empty() ? std::vector<Symbol>() : std::vector{bearer.account};
}

Symbol Limits::default_qos_of(const Bearer& association) const {
  if (default_qos_.contains(association)) return default_qos_.at(association);
  const auto allowed = allowed_qos_.find(association);
  if (allowed != allowed_qos_.end() && allowed->second.size() == 1) return *allowed->second.begin();
  for (const Bearer& above : lineage_of(association)) {
    if (default_qos_.contains(above)) return default_qos_.at(above);
  }
  return Symbol("normal");
}

std::vector<Bearer> Limits::lineage_of(const Bearer& job) const {
  std::vector<Bearer> lineage;
  if (!job.user.empty()) {
    const Bearer in_partition{.account = job.account, .user = job.user, .partition = job.partition};
    lineage.push_back(associations_.contains(in_partition) ? in_partition
                                                           : Bearer{.account = job.account, .user = job.user});
  }
  const auto add = [&](Symbol account) {
    const bool is_new = std::ranges::count(lineage, Bearer{.account = account}) == 0;
    if (is_new) lineage.push_back({.account = account});
    return is_new;
  };
  for (Symbol account = job.account; add(account) && parents_.contains(account);) account = parents_.at(account);
  add(Symbol("root"));
  return lineage;
}

int Limits::precedence_of(const Key& key) const {
  if (!key.bearer.qos.empty()) return std::numeric_limits<int>::max();
  return key.kind == LimitKind::per_job ? static_cast<int>(lineage_of(key.bearer).size()) : 0;
}

bool Limits::is_replaced(const Key& key, const Bearer& job) const {
  const int own = precedence_of(key);
  return std::ranges::any_of(bearers_of(job), [&](const Bearer& bearer) {
    const Key other{bearer, key.kind, key.tres};
    return limits_.contains(other) && precedence_of(other) > own;
  });
}

Quota Limits::make_quota(const Key& key, const Figures& figures) const {
  const Bearer& bearer = key.bearer;
  Quota quota{.project = bearer.account,
              .members = accounts_of(bearer),
              .scope = scope_of(bearer),
              .metric = key.metric(),
              .limit = figures.limit,
              .used = figures.used,
              .precedence = precedence_of(key)};
  if (key.kind == LimitKind::per_job && bearer.user.empty())
    std::erase_if(quota.members, [&](Symbol account) { return is_replaced(key, {.account = account}); });
  if (quota.members == std::vector{quota.project}) quota.members.clear();
  if (std::string_view gres = key.tres; strip_prefix(gres, "gres/"))
    quota.unit = unit_of(before(gres, ":"), after(gres, ":"));
  quota.reach = {.user = bearer.user,
                 .qos = bearer.qos,
                 .partition = bearer.partition,
                 .avoidable = !bearer.partition.empty() || (!bearer.qos.empty() && !usual_qos_.contains(bearer.qos)),
                 .words = describe_reach(bearer, key.kind)};
  if (key.tres == "cpu") quota.measure.of = Measure::Of::cpus;
  if (key.tres == "mem") quota.measure.of = Measure::Of::memory;
  if (key.kind == LimitKind::group_minutes) quota.measure.span = Measure::Span::minutes;
  if (key.kind == LimitKind::per_job) {
    quota.measure.span = Measure::Span::each_job;
    quota.used.reset();
  }
  quota.raise = raise_for(bearer, key.kind, key.tres);
  return quota;
}

/// A QOS's limit for each user or account becomes one for every user or account that may come under it.
void Limits::spread_over_bearers() {
  std::map<Key, Figures> general;
  for (const auto& [key, figures] : limits_) {
    if (is_for_each(key.kind))
      general.insert({{{.qos = key.bearer.qos}, key.kind, key.tres}, {.limit = figures.limit}});
  }
  for (const auto& [key, figures] : general) {
    const bool by_user = key.kind == LimitKind::per_user;
    bool spread = false;
    for (const Bearer& other : users_of(key.bearer.qos)) {
      if (by_user ? other.user.empty() || other.user.str() == "root" : other.account.str() == "root") continue;
      Key own = key;
      (by_user ? own.bearer.user : own.bearer.account) = by_user ? other.user : other.account;
      put(own, figures);
      spread = true;
    }
    if (spread) limits_.erase(key);
  }
}

std::vector<Bearer> Limits::bearers_of(const Bearer& job) const {
  const std::vector<Bearer> lineage = lineage_of(job);
  std::set<Bearer> bearers(lineage.begin(), lineage.end());
  if (!job.qos.empty())
    bearers.insert({{.qos = job.qos}, {.qos = job.qos, .account = job.account}, {.qos = job.qos, .user = job.user}});
  return {bearers.begin(), bearers.end()};
}

std::vector<std::string> Limits::qos_with_unknown_limits() const {
  std::vector<std::string> names;
  std::ranges::set_difference(unused_qos_, qos_in_full_, std::back_inserter(names));
  return names;
}

void Limits::add_memberships(Cluster& cluster) {
  std::set<std::string> names = controllers_qos_;
  for (const std::string& name : unused_qos_) names.erase(name);
  names.insert(qos_in_full_.begin(), qos_in_full_.end());
  const std::vector<Symbol> known(names.begin(), names.end());
  if (associations_.empty()) usual_qos_.insert(default_qos_of({}));
  for (const Bearer& association : associations_) {
    const Symbol qos = default_qos_of(association);
    usual_qos_.insert(qos);
    cluster.snapshot.memberships.push_back({association.account, association.user, association.partition, qos});
    cluster.snapshot.memberships.back().qos_with_known_limits = known;
    if (const auto allowed = allowed_qos_.find(association); allowed != allowed_qos_.end())
      cluster.snapshot.memberships.back().allowed_qos.assign(allowed->second.begin(), allowed->second.end());
  }
}

void Limits::finish(const std::vector<JobLoad>& jobs, bool jobs_known, Cluster& cluster) {
  index_qos();
  spread_over_bearers();
  index_accounts();
  add_memberships(cluster);
  std::erase_if(limits_,
                [](const auto& limit) { return !limit.second.limit && limit.first.bearer.account.str() == "root"; });
  std::map<Key, Fraction> counted;
  bool hides_qos = false;
  for (const JobLoad& job : jobs) {
    jobs_known = jobs_known && !(job.running && job.tres.empty());
    hides_qos = hides_qos || job.hides_qos;
    for (const Bearer& bearer : bearers_of(job.bearer)) {
      for (auto limit = limits_.lower_bound({bearer}); limit != limits_.end() && limit->first.bearer == bearer;
           ++limit) {
        const Key& key = limit->first;
        const Fraction amount = amount_in(job.tres, key.tres);
        if (job.running) counted[key] += amount;
        if (!job.running && is_replaced(key, job.bearer)) continue;
        if (job.holding == nullptr || amount.is_zero() || (job.running && key.kind == LimitKind::group_minutes))
          continue;
        (job.running ? job.holding->draws : job.holding->needs).push_back({scope_of(bearer), key.metric(), amount});
      }
    }
  }
  // Without the accounts' parents, a parent's limit would seem to cover nobody and to be unused.
  const auto is_account = [](const Bearer& bearer) { return bearer.user.empty() && bearer.account.str() != "root"; };
  const bool has_tree = !parents_.empty() || std::ranges::count_if(associations_, is_account) < 2;
  bool use_unknown = false;
  for (const auto& [key, figures] : limits_) {
    Quota quota = make_quota(key, figures);
    if (quota.measure.is_per_job() && quota.members.empty() && key.bearer == Bearer{.account = Symbol("root")})
      continue;
    const bool is_general = is_for_each(key.kind) && key.bearer == Bearer{.qos = key.bearer.qos};
    const bool countable = key.bearer.qos.empty() ? has_tree || !key.bearer.user.empty() : !hides_qos && !is_general;
    if (!quota.used && !quota.measure.is_per_job() && !quota.measure.in_minutes()) {
      if (jobs_known && countable) quota.used = counted[key];
      // The controller lists a QOS's user or account once it has had a job there.
      if (!quota.used && has_use_ && is_for_each(key.kind)) quota.used = 0;
      use_unknown = use_unknown || !quota.used;
    }
    cluster.snapshot.quotas.push_back(std::move(quota));
  }
  Notes& notes = cluster.topics.notes(Topic::quotas);
  if (const std::vector<std::string> unknown = qos_with_unknown_limits(); !unknown.empty()) {
    notes.note({"qos-limits-unknown", cluster.name},
               "{}: no job has run in the QOS {}, so the controller does not give the limits for each user and account "
               "there; add '{}'",
               cluster.name.str(), abridged(unknown), qos_command);
  }
  if (!has_tree) {
    notes.warn({"no-parent-accounts", cluster.name},
               "{}: the input does not name the accounts' parents, whose limits also cap their children; '{}' does",
               cluster.name.str(), limits_command);
  } else if (use_unknown) {
    notes.note({"no-quota-use", cluster.name}, "{}: sacctmgr does not say what is used; '{}' does", cluster.name.str(),
               limits_command);
  }
}

}  // namespace gpuacct::slurm
