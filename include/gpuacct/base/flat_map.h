#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "gpuacct/base/hash.h"

namespace gpuacct {

/// A table that only grows, for a loop that looks up millions of records under a few thousand keys. There
/// std::unordered_map spends its time following pointers. `Hash` has to mix well, as `hash_of` does.
template <typename Key, typename Value, typename Hash>
class FlatMap {
 public:
  /// The key's value, which `make()` gives the first time. It stays where it is until the next key is added.
  template <typename Like, typename Make>
  Value& find_or(const Like& key, const Make& make) {
    const std::uint32_t slot = slot_of(key);
    return slot != 0 ? entries_[slot - 1].second : add(Key(key), make());
  }

  /// In the order in which they were added.
  [[nodiscard]] const std::vector<std::pair<Key, Value>>& entries() const { return entries_; }

 private:
  template <typename Like>
  std::uint32_t& slot_of(const Like& key) {
    for (std::size_t at = Hash()(key);; ++at) {
      std::uint32_t& slot = slots_[at & (slots_.size() - 1)];
      if (slot == 0 || entries_[slot - 1].first == key) return slot;
    }
  }

  Value& add(Key key, Value value) {
    entries_.emplace_back(std::move(key), std::move(value));
    const bool grows = entries_.size() * 4 > slots_.size();
    if (grows) slots_.assign(2 * slots_.size(), 0);
    for (std::size_t index = grows ? 0 : entries_.size() - 1; index < entries_.size(); ++index)
      slot_of(entries_[index].first) = static_cast<std::uint32_t>(index + 1);
    return entries_.back().second;
  }

  /// The number of an entry, from 1; or 0. Most stay free, so that the first that is tried is nearly always right.
  std::vector<std::uint32_t> slots_ = std::vector<std::uint32_t>(64);
  std::vector<std::pair<Key, Value>> entries_;
};

/// For the keys of a FlatMap that are pointers.
struct PointerHash {
  std::size_t operator()(const void* pointer) const { return hash_of(reinterpret_cast<std::uintptr_t>(pointer)); }
};

}  // namespace gpuacct
