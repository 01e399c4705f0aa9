#pragma once

#include <string_view>

#include "gpuacct/readers/reader.h"

/// One function for each kind of text. Each returns false if `text` does not begin like its own.
namespace gpuacct::meters {

constexpr std::string_view smi_command =
    "nvidia-smi --format=csv "
    "--query-gpu=timestamp,index,uuid,name,memory.total,memory.used,utilization.gpu,mig.mode.current";

bool read_page(const TextFile& file, std::string_view text, Intake& intake);
bool read_smi(const TextFile& file, std::string_view text, Intake& intake);

}  // namespace gpuacct::meters
