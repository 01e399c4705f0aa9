#pragma once

#include <bit>
#include <cstddef>
#include <vector>

namespace gpuacct::history {

/// Finds the records that may share their key with another, and returns their indexes in order. Most keys are unique,
/// and sorting millions of records to find out would be slow. `number_of(index)` must be equal for equal keys, and
/// consecutive numbers are fastest. With scattered numbers, about one unique record in `room` is returned too.
template <typename NumberOf>
std::vector<std::size_t> maybe_repeated(std::size_t count, std::size_t room, const NumberOf& number_of) {
  const std::size_t size = std::bit_ceil(room * count + 1);
  std::vector<bool> seen(size);
  std::vector<bool> again(size);
  bool any = false;
  for (std::size_t index = 0; index < count; ++index) {
    const std::size_t place = number_of(index) & (size - 1);
    if (seen[place]) again[place] = any = true;
    seen[place] = true;
  }
  std::vector<std::size_t> found;
  for (std::size_t index = 0; any && index < count; ++index) {
    if (again[number_of(index) & (size - 1)]) found.push_back(index);
  }
  return found;
}

}  // namespace gpuacct::history
