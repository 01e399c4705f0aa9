#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gpuacct/base/interval.h"
#include "gpuacct/model/labels.h"
#include "gpuacct/model/quota.h"
#include "gpuacct/model/unit.h"

namespace gpuacct {

/// Units on a node, or on several if the input does not say how they are spread.
struct Placement {
  Symbol nodes;  ///< A hostlist; empty if there is no node yet, or the platform does not name it.
  std::vector<Claim> claims;
};

/// The platform's own way to make a workload free its GPUs. Each command is one line for a POSIX shell, with every name
/// quoted by shell_word.
struct Stop {
  std::string command;  ///< Empty if none is known to be safe.
  std::string undo;     ///< Empty if it cannot be undone.
  std::string caveat;   ///< What to know before running it, or why there is no command.
};

/// What a person made and would recognise: the workbench, not its pod.
struct Owner {
  Symbol kind;       ///< `workbench`, `model-server`, `job`, `deployment`, `pod`, `vm`, `reservation`, ...
  std::string name;  ///< With the project and the kind, it names one owner in its cluster.
  Stop stop;
  bool keep = false;               ///< It is marked as wanted, so it is never a leftover.
  std::optional<Instant> expires;  ///< It is marked as wanted only until then.
};

/// A pod, job, VM or reservation that holds GPUs now, or waits for some.
struct Holding {
  enum class State : std::uint8_t {
    running,
    starting,
    stopped,      ///< It does no work and still holds its GPUs: a VM that is shut off, a suspended job.
    terminating,  ///< It has been told to go.
    waiting,      ///< Queued; it holds nothing yet.
  };

  std::string id;   ///< The pod's name, the job's number or the VM's name.
  std::string uid;  ///< Unique across clusters; may be empty.
  Symbol project;
  Symbol user;
  std::vector<Placement> placements;

  Owner owner;  ///< The top of its chain of owners; itself if nothing owns it.
  State state = State::running;
  std::optional<Instant> since;          ///< When it got its GPUs, or began to wait.
  std::optional<Instant> stopped_since;  ///< For one that is stopped, if the platform says.
  std::string reason;                    ///< Why it waits or is not running, in the platform's words.

  Symbol partition;
  Fraction cpus;    ///< Over all of its nodes. 0 where only the GPUs are priced, as for a VM.
  Fraction memory;  ///< Bytes, over all of its nodes; 0 as for `cpus`.

  std::vector<Draw> draws;  ///< How much it uses of each limit on its project.
  std::vector<Draw> needs;  ///< If it waits: how much of each limit it still needs.

  std::optional<Instant> until;  ///< When its time limit ends it.
  Symbol queue;
  Symbol size_doubt;  ///< If it waits: why it may want more than its placements show.
  LabelSet labels;    ///< Its own, and then its owners'.
};

std::string to_string(Holding::State state);

/// A person's interactive environment, which exists whether or not it runs.
struct Workbench {
  enum class State : std::uint8_t {
    running,
    stopped,  ///< It holds nothing.
    wanted,   ///< It was started and has nothing running: it is blocked, or about to start.
  };

  Symbol project;
  std::string name;
  State state = State::running;
  std::optional<Instant> stopped_since;
  std::vector<Claim> claims;  ///< The GPUs that it asks for when it runs.
  std::vector<Draw> needs;    ///< How much it uses of each limit on its project when it runs.
  std::string refusal;        ///< The platform's latest message on why it could not start.
};

}  // namespace gpuacct
