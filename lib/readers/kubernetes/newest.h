#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "gpuacct/base/symbol.h"

namespace gpuacct::kubernetes {

/// The objects of one kind, by namespace and name. Of two copies the one with the higher resourceVersion is kept.
template <typename Object>
class Newest {
 public:
  using Name = std::pair<Symbol, std::string>;
  struct Entry {
    std::int64_t version;
    Object object;
  };

  void put(Name name, Entry entry) {
    const auto found = entries_.find(name);
    if (found == entries_.end()) {
      entries_.emplace(std::move(name), std::move(entry));
    } else if (entry.version > found->second.version) {
      found->second = std::move(entry);
    }
  }
  void absorb(Newest& other) {
    entries_.merge(other.entries_);
    for (auto& [name, entry] : other.entries_) put(name, std::move(entry));
  }
  /// Null if there is none of that name.
  [[nodiscard]] const Object* find(const Name& name) const {
    const auto found = entries_.find(name);
    return found == entries_.end() ? nullptr : &found->second.object;
  }
  [[nodiscard]] auto begin() const { return entries_.begin(); }
  [[nodiscard]] auto end() const { return entries_.end(); }
  auto begin() { return entries_.begin(); }
  auto end() { return entries_.end(); }

 private:
  std::map<Name, Entry> entries_;
};

}  // namespace gpuacct::kubernetes
