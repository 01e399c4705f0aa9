#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"

/// Between an enum and the words for it, which are listed in the order of its values.
namespace gpuacct {

template <typename Enum>
std::string name_in(const auto& names, Enum value) {
  return std::string(names.at(static_cast<std::size_t>(value)));
}

/// `what` is for the error: "'x' is not a severity; did you mean ...".
template <typename Enum>
Enum named(const auto& names, std::string_view name, std::string_view what) {
  const auto place = std::ranges::find(names, name) - names.begin();
  if (place == std::ssize(names))
    fail("{} is not {}; {}", quote(name), what, suggest(name, {names.begin(), names.end()}));
  return static_cast<Enum>(place);
}

}  // namespace gpuacct
