#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpuacct/base/interval.h"
#include "gpuacct/base/notes.h"
#include "gpuacct/base/symbol.h"
#include "gpuacct/input/inflow.h"

namespace gpuacct {

constexpr std::string_view standard_input = "standard input";

/// Something to read: a file, standard input, or what a command printed.
struct Input {
  std::string name;        ///< For messages.
  Symbol cluster;          ///< From `CLUSTER=`.
  bool in_folder = false;  ///< It was found, not named, so it may be passed over.
  /// Nothing if there is no more to read: the Inflow has read it all, or a live source has nothing of the kind.
  std::function<std::optional<TextFile>(Inflow&)> open;

  /// For what a live source gives. If that cannot be had or read, the result is incomplete, not refused.
  struct Live {
    Interval asked;               ///< The time that it was asked about.
    std::optional<Seconds> step;  ///< Between the samples asked for.
    Notes notes;                  ///< From opening it.
  };
  std::shared_ptr<Live> live;
};

using OpenFile = std::optional<TextFile> (Inflow::*)(const std::string&);

/// The inputs that arguments stand for: files, folders at any depth, `-`, each with an optional `CLUSTER=`.
/// In folders, dotfiles, README files and the files in `passed_over` are left out.
std::vector<Input> find_inputs(const std::vector<std::string>& arguments, const std::vector<std::string>& passed_over,
                               OpenFile open = &Inflow::map_file);

}  // namespace gpuacct
