#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "gpuacct/base/hash.h"

namespace gpuacct {

/// A name that many records repeat (a project, a node, a resource), stored once for the life of the process.
/// It takes four bytes and tests equality at once, but sorts by its text. Safe to make on any thread.
class Symbol {
 public:
  constexpr Symbol() = default;
  explicit Symbol(std::string_view text);

  [[nodiscard]] const std::string& str() const;
  [[nodiscard]] bool empty() const { return id_ == 0; }
  /// Small and dense, but it differs from run to run: for hashing and indexing only.
  [[nodiscard]] std::uint32_t id() const { return id_; }

  friend bool operator==(Symbol, Symbol) = default;
  friend std::strong_ordering operator<=>(Symbol left, Symbol right) {
    return left == right ? std::strong_ordering::equal : left.str() <=> right.str();
  }

 private:
  std::uint32_t id_ = 0;
};

}  // namespace gpuacct

template <>
struct std::hash<gpuacct::Symbol> {
  std::size_t operator()(gpuacct::Symbol symbol) const noexcept { return symbol.id(); }
};
