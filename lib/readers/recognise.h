#pragma once

#include <span>

#include "gpuacct/base/error.h"
#include "gpuacct/input/inflow.h"
#include "gpuacct/readers/reader.h"

namespace gpuacct {

/// Content that no reader knows. In a folder it is skipped; anywhere else it is an Error like any other.
class Unrecognised : public Error {
 public:
  using Error::Error;
};

/// Finds the reader that recognises the file's content, and reads the file into `intake`.
void read_content(const TextFile& file, std::span<const Reader> readers, Intake& intake);

/// Reads into `intake` the long lists of a reader that can take them in parts.
std::optional<ListReader> list_reader(std::span<const Reader> readers, Intake& intake);

}  // namespace gpuacct
