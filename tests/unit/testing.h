#pragma once

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <ostream>
#include <string>

#include "gpuacct/base/error.h"
#include "gpuacct/base/fraction.h"

namespace gpuacct {

inline std::ostream& operator<<(std::ostream& stream, const Fraction& value) { return stream << value.decimal(9); }

/// The message of the Error that `work` raises.
template <typename Work>
std::string error_of(const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace gpuacct
