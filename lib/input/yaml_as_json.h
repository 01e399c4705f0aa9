#pragma once

#include "gpuacct/input/text_file.h"

namespace gpuacct {

/// A tool's YAML output as JSON, with every value on the line that it had, and scalars as strings. Noise is left out.
TextFile yaml_as_json(const TextFile& file);

}  // namespace gpuacct
