#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "gpuacct/model/cluster.h"

namespace gpuacct::slurm {

/// The owner of a limit: an association (an account, perhaps with a user and a partition), or a QOS, perhaps for one
/// account or user.
struct Bearer {
  Symbol qos;
  Symbol account;
  Symbol user;
  Symbol partition;

  friend auto operator<=>(const Bearer&, const Bearer&) = default;
};

enum class LimitKind : std::uint8_t { group, group_minutes, per_job, per_account, per_user };
inline constexpr std::array limit_kinds{LimitKind::group, LimitKind::group_minutes, LimitKind::per_job,
                                        LimitKind::per_user, LimitKind::per_account};
/// As sacctmgr spells it: `GrpTRES`.
std::string_view name_of(LimitKind kind);

/// What the limits need to know of a job, with or without GPUs.
struct JobLoad {
  Bearer bearer;
  std::string tres;  ///< Empty if the output does not say.
  bool running = false;
  bool hides_qos = false;
  Holding* holding = nullptr;  ///< Null if it has no GPUs.
};

/// The TRES limits of associations and QOS, from sacctmgr and from the controller's assoc_mgr.
class Limits {
 public:
  /// `list` is `gres/gpu=16,cpu=64`, or with the use, `gres/gpu=16(9),cpu=N(4)`.
  void add(const Bearer& bearer, LimitKind kind, std::string_view list);
  void add_association(const Bearer& bearer);
  void set_parent(Symbol account, Symbol parent) { parents_[account] = parent; }
  /// `list` has the QOS that the association may use, and `usual` its default QOS. Either is empty if the output does
  /// not say.
  void allow(const Bearer& bearer, std::string_view list, std::string_view usual);
  /// The controller gives a QOS's limits for each user and account only under those who have had a job in it.
  void add_unused_qos(Symbol qos) { unused_qos_.insert(qos.str()); }
  void add_controllers_qos(Symbol qos) { controllers_qos_.insert(qos.str()); }
  void absorb(Limits& other);

  /// Adds the quotas, and gives each job's holding its draws or needs. Without `jobs_known`, only the controller's own
  /// figures tell what is used.
  void finish(const std::vector<JobLoad>& jobs, bool jobs_known, Cluster& cluster);

 private:
  struct Key {
    Bearer bearer;
    LimitKind kind = LimitKind::group;
    std::string tres;

    [[nodiscard]] Symbol metric() const;
    friend auto operator<=>(const Key&, const Key&) = default;
  };
  struct Figures {
    std::optional<Fraction> limit;
    std::optional<Fraction> used;
    friend auto operator<=>(const Figures&, const Figures&) = default;
  };

  void put(const Key& key, const Figures& figures);
  void spread_over_bearers();
  void index_qos();
  void index_accounts();
  [[nodiscard]] std::vector<std::string> qos_with_unknown_limits() const;
  void add_memberships(Cluster& cluster);
  [[nodiscard]] std::vector<Bearer> users_of(Symbol qos) const;
  [[nodiscard]] std::vector<Symbol> accounts_of(const Bearer& bearer) const;
  [[nodiscard]] Symbol default_qos_of(const Bearer& association) const;
  /// A job's association and those above it, nearest first.
  [[nodiscard]] std::vector<Bearer> lineage_of(const Bearer& job) const;
  /// Slurm's order among limits on the same thing. A QOS's limit replaces an association's. Of the associations'
  /// MaxTRES the one nearest to the job applies, while their GrpTRES all do.
  [[nodiscard]] int precedence_of(const Key& key) const;
  /// True if the job comes under a limit on the same thing that has a higher precedence.
  [[nodiscard]] bool is_replaced(const Key& key, const Bearer& job) const;
  [[nodiscard]] Quota make_quota(const Key& key, const Figures& figures) const;
  [[nodiscard]] std::vector<Bearer> bearers_of(const Bearer& job) const;

  std::map<Key, Figures> limits_;
  std::set<Bearer> associations_;
  std::map<Symbol, Symbol> parents_;
  std::map<Bearer, std::set<Symbol>> accounts_;     ///< The accounts that each bearer's limits apply to.
  std::map<Bearer, std::set<Symbol>> allowed_qos_;  ///< By association, where sacctmgr tells.
  std::map<Bearer, Symbol> default_qos_;            ///< Likewise.
  std::set<Symbol> usual_qos_;                      ///< The defaults of all associations.
  std::map<Symbol, std::vector<Bearer>> users_by_qos_;
  std::vector<Bearer> users_of_any_qos_;
  std::set<std::string> controllers_qos_;  ///< The QOS that the controller lists.
  std::set<std::string> unused_qos_;
  std::set<std::string> qos_in_full_;  ///< The QOS whose MaxTRESPU sacctmgr gave.
  bool has_use_ = false;               ///< The controller gave its own figures.
};

}  // namespace gpuacct::slurm
