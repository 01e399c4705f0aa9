#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gpuacct/readers/reader.h"

namespace gpuacct::gcloud {

/// The instances and reservations of any number of projects. Google's hosts are not shown, so each instance that holds
/// GPUs is a node of its own, and so is the idle part of each reservation.
class Machines final : public Draft {
 public:
  static constexpr Platform platform = Platform::gcloud;

  /// A `compute#instance`.
  void add_instance(Value object);
  /// A `compute#reservation`.
  void add_reservation(Value object);
  /// Records that the input was a list of them, even an empty one.
  void saw_list();

  void absorb(Draft& other) override;
  void finish(Cluster& cluster, Batch& batch, const ReadOptions& options) override;

  /// What instances and reservations have in common. Of two copies the greater is kept, so the time of the latest
  /// change is the first field.
  struct Machine {
    std::optional<Instant> changed;
    bool holds = false;
    std::string name;
    std::string id;
    Symbol project;
    Symbol zone;
    Symbol type;
    Symbol status;
    std::vector<Claim> claims;       ///< Of one VM.
    std::vector<Witness> uncounted;  ///< Its other accelerators, and what may be a GPU.
    std::optional<Instant> created;

    friend auto operator<=>(const Machine&, const Machine&) = default;
  };
  struct Instance : Machine {
    std::optional<Instant> started;
    std::optional<Instant> halted;  ///< The first stop or suspension since then, or else the last.
    Symbol provisioning;            ///< `spot`, `flex-start`, ...; empty for a standard one.
    bool in_gke = false;
    bool in_group = false;
    bool keep = false;
    std::optional<Instant> expires;
    std::string unreadable_expiry;

    friend auto operator<=>(const Instance&, const Instance&) = default;
  };
  struct Reservation : Machine {
    std::int64_t in_use = 0;  ///< A number of VMs, like `count`.
    std::int64_t count = 0;
    std::int64_t assured = 0;  ///< The VMs that can be used at present.

    friend auto operator<=>(const Reservation&, const Reservation&) = default;
  };

 private:
  std::map<std::string, Instance> instances_;
  std::map<std::string, Reservation> reservations_;
};

}  // namespace gpuacct::gcloud
