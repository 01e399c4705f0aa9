#include "reader.h"

#include "outputs.h"

namespace gpuacct::meters {
namespace {

bool read_text(const TextFile& file, std::string_view text, Intake& intake) {
  return read_page(file, text, intake) || read_smi(file, text, intake);
}

}  // namespace

Reader reader() {
  return {.read_text = read_text,
          .recipes = {{Platform::kubernetes, Topic::readings, "curl http://DCGM-EXPORTER:9400/metrics"},
                      {Platform::host, Topic::readings, smi_command}}};
}

}  // namespace gpuacct::meters
