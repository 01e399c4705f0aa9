#pragma once

#include <string>
#include <unordered_set>

#include "gpuacct/base/notes.h"
#include "gpuacct/products/identify.h"

namespace gpuacct {

/// Collects the nodes whose product or size came from the hostname table or stayed unknown, to name them in notes.
class Fallbacks {
 public:
  void record(Symbol nodes, const Gpu& gpu);
  void absorb(Fallbacks& other);
  /// `unsized` is the level for units of unknown size, which leave some results incomplete and others not.
  void report(Symbol cluster, Notes::Level unsized, Notes& notes) const;

 private:
  std::unordered_set<Symbol> named_by_table_;
  std::unordered_set<Symbol> sized_by_table_;
  std::unordered_set<Symbol> table_overruled_;
  std::unordered_set<Symbol> unknown_;
  std::unordered_set<Symbol> unsized_;
  std::unordered_set<Symbol> replicas_unused_;
  std::unordered_set<Symbol> with_overlays_;
};

/// The hosts of some hostlists, for a message.
std::string describe_nodes(const std::unordered_set<Symbol>& hostlists);

}  // namespace gpuacct
