#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gpuacct/base/symbol.h"
#include "gpuacct/input/text_file.h"

namespace gpuacct {

/// Something to read: a file, standard input, or what a command printed.
struct Input {
  std::string name;        ///< For messages.
  Symbol cluster;          ///< From `CLUSTER=`.
  bool in_folder = false;  ///< It was found, not named, so it may be passed over.
  std::function<TextFile()> open;
};

/// The inputs that arguments stand for: files, folders at any depth, `-`, each with an optional `CLUSTER=`.
/// In folders, dotfiles, README files and the files in `passed_over` are left out.
std::vector<Input> find_inputs(const std::vector<std::string>& arguments, const std::vector<std::string>& passed_over);

}  // namespace gpuacct
