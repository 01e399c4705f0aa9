#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "gpuacct/base/format.h"

namespace gpuacct {

/// Bad input, configuration or call. It gathers its place as it travels outwards, and ends as one line:
/// `nodes.json:14: node 'gpu-07': nvidia.com/gpu: 'eight' is not a quantity`.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, std::size_t line = 0) : std::runtime_error(message), line_(line) {}

  /// 0 if it is not known.
  [[nodiscard]] std::size_t line() const { return line_; }
  /// Names the record or field that was being read.
  [[nodiscard]] Error within(std::string_view record) const;
  /// Gives the line, unless a more exact one is known already.
  [[nodiscard]] Error at_line(std::size_t line) const;
  [[nodiscard]] Error in_file(std::string_view file) const;

 private:
  std::size_t line_;
};

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

/// Runs `work`, and names `record` in any error that it raises.
template <typename Work>
decltype(auto) within(std::string_view record, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw error.within(record);
  }
}

/// Runs `work`, and gives `line` to any error that has none.
template <typename Work>
decltype(auto) at_line(std::size_t line, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw error.at_line(line);
  }
}

/// Runs `work`, and names `file` in any error that it raises.
template <typename Work>
decltype(auto) in_file(std::string_view file, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw error.in_file(file);
  }
}

}  // namespace gpuacct
