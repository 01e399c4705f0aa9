#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpuacct/base/interval.h"
#include "gpuacct/base/notes.h"
#include "gpuacct/base/symbol.h"
#include "gpuacct/input/text_file.h"

namespace gpuacct {

constexpr std::string_view standard_input = "standard input";

/// Something to read: a file, standard input, or what a command printed.
struct Input {
  std::string name;        ///< For messages.
  Symbol cluster;          ///< From `CLUSTER=`.
  bool in_folder = false;  ///< It was found, not named, so it may be passed over.
  std::function<TextFile()> open;

  /// For what a live source gives. If that cannot be had or read, the result is incomplete, not refused.
  struct Live {
    Interval asked;               ///< The time that it was asked about.
    std::optional<Seconds> step;  ///< Between the samples asked for.
    Notes notes;                  ///< From opening it.
    bool absent = false;          ///< The source has nothing of the kind, which is no fault.
  };
  std::shared_ptr<Live> live;
};

/// The inputs that arguments stand for: files, folders at any depth, `-`, each with an optional `CLUSTER=`.
/// In folders, dotfiles, README files and the files in `passed_over` are left out.
std::vector<Input> find_inputs(const std::vector<std::string>& arguments, const std::vector<std::string>& passed_over,
                               TextFile (*open)(const std::string&) = TextFile::open);

}  // namespace gpuacct
