#include "gpuacct/input/operand.h"

#include <filesystem>

#include "gpuacct/base/text.h"

namespace gpuacct {

Operand parse_operand(const std::string& word) {
  std::error_code ignored;
  const std::string_view name = before(word, "=");
  if (name.empty() || name == word || contains(name, "/") || std::filesystem::exists(word, ignored)) return {{}, word};
  return {Symbol(name), std::string(after(word, "="))};
}

}  // namespace gpuacct
