#include <nlohmann/json.hpp>

#include "gpuacct/base/unicode.h"
#include "gpuacct/output/render.h"

namespace gpuacct {

std::string json_string(std::string_view text) {
  const bool escape_all = printable(text) != text;
  return nlohmann::json(text).dump(-1, ' ', escape_all, nlohmann::json::error_handler_t::replace);
}

}  // namespace gpuacct
