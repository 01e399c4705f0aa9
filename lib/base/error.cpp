#include "gpuacct/base/error.h"

namespace gpuacct {

Error Error::within(std::string_view record) const { return Error(fmt::format("{}: {}", record, what()), line_); }

Error Error::at_line(std::size_t line) const { return Error(what(), line_ != 0 ? line_ : line); }

Error Error::in_file(std::string_view file) const {
  return Error(line_ != 0 ? fmt::format("{}:{}: {}", file, line_, what()) : fmt::format("{}: {}", file, what()));
}

}  // namespace gpuacct
