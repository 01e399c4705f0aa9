#pragma once

#include <unordered_set>

#include "gpuacct/base/notes.h"
#include "gpuacct/products/identify.h"

namespace gpuacct {

/// Remembers the nodes whose own data was not enough, so that the operator is always told.
class Fallbacks {
 public:
  void record(Symbol nodes, const Gpu& gpu);
  /// `unsized` is the level for units of unknown size, which leave some results incomplete and others not.
  void report(Symbol cluster, Notes::Level unsized, Notes& notes) const;

 private:
  std::unordered_set<Symbol> named_by_table_;
  std::unordered_set<Symbol> sized_by_table_;
  std::unordered_set<Symbol> unknown_;
  std::unordered_set<Symbol> unsized_;
};

}  // namespace gpuacct
