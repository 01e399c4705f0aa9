#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gpuacct/model/holding.h"
#include "gpuacct/model/witness.h"

namespace gpuacct::slurm {

/// What scontrol or squeue says of a job that Slurm still has in its queue.
struct JobText {
  std::string id;
  std::string_view id_doubt;  ///< Why a command with this id may reach other jobs; empty if it cannot.
  std::string_view cluster;   ///< Set if the listing may be of other clusters than the user's own.
  std::string_view user;
  std::string_view account;
  std::string state;
  std::string_view nodes;
  std::string_view submitted;  ///< In any spelling; it only tells jobs of two clusters apart.
  /// From the most exact to the least: hostlists with the GRES on each node, the totals, and the requests.
  std::vector<std::pair<std::string, std::string_view>> gres_by_nodes;
  std::string_view tres;
  std::string_view job_gres;
  std::string_view per_node;
  std::string_view per_job;
  std::string_view per_task;
  std::int64_t tasks = 0;

  std::string_view requested;  ///< The TRES asked for, where they are given apart.
  std::string_view partition;
  std::optional<std::string_view> qos;
  std::string_view reason;
  std::string_view started;
  std::string_view ended;  ///< For one that runs, when its time is up.
  bool has_time_limit = true;
  std::string_view ran;  ///< For how long it has run.
  std::string_view comment;
  bool can_requeue = false;
  std::string_view name;
};

struct JobRecord {
  /// How exactly the input says which node has which GPUs, from the least exact to the most.
  enum class Detail : std::uint8_t { in_total, worked_out, stated };

  Holding holding;  ///< With no placements if it holds no GPU.
  bool ended = false;
  Detail detail = Detail::in_total;
  std::string since;     ///< When it started, or was submitted if it waits, as written.
  std::string deadline;  ///< When its time is up, likewise; may be empty.
  std::string tres;      ///< What it has, or for one that waits, what each of its tasks asks for.
  std::optional<Symbol> qos;
  bool running = false;
  std::string unreadable_expiry;
  std::vector<Witness> strangers;

  // These show which nodes were changing when the list was made.
  std::string nodes;
  std::string until;  ///< When it ended, as written.
  std::string ran;    ///< For how long it had run, as written.
  std::optional<Instant> listed;
  bool may_have_gpus = false;  ///< It holds some, or it has ended and may have.

  [[nodiscard]] bool waits() const { return holding.state == Holding::State::waiting; }
};

JobRecord make_job(const JobText& text);

/// `5_2` for the task `2` of array 5, and `5_[3-9]` for its tasks `3-9`.
std::string array_id(std::string_view array, std::string_view tasks);

/// True for a state, long or short, in which a job has its allocation.
bool holds_allocation(std::string_view state);

/// A job's node list; empty for Slurm's words for none.
std::string_view node_list(std::string_view text);

}  // namespace gpuacct::slurm
