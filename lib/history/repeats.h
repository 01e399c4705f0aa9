#pragma once

#include <bit>
#include <cstddef>
#include <vector>

namespace gpuacct::history {

/// The indexes, in order, of those of `count` records that may share their key with another. Most share none, and
/// sorting millions to find out would be slow. `number_of(index)` is the same for the same key; it is quickest where
/// neighbours have numbers in a row. With scattered numbers, about one in `room` is named though it is alone.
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
