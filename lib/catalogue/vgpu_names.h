#pragma once

#include <optional>
#include <string_view>

#include "gpuacct/catalogue/catalogue.h"

namespace gpuacct::catalogue {

/// Reads the name of one of NVIDIA's vGPU types. Its stem picks one variant: `GRID A100D-40C` has 40 GB of an
/// A100-PCIe-80GB, and `H100L-2-24C` is the slice 2g.24gb of an H100-NVL. Nothing for any other name.
std::optional<Name> read_vgpu_name(std::string_view name);

/// The memory that a name outside the catalogue states, if it is built like a vGPU type's: `NVIDIA X900D-40C`. Else 0.
/// Such a unit is a part of a card of unknown size, and must not pass for a whole one.
int unlisted_vgpu_gb(std::string_view name);

}  // namespace gpuacct::catalogue
