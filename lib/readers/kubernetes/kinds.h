#pragma once

#include <any>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/input/json.h"
#include "gpuacct/model/cluster.h"

namespace gpuacct::kubernetes {

/// What gpuacct reports when the account may not list an optional kind.
enum class IfForbidden : std::uint8_t {
  note,
  say_nothing,     ///< Few clusters have the kind, so few accounts are allowed to list it.
  warn_of_queues,  ///< It is a queue, whose limits are then missing from the answer.
};

/// A kind of object, and how to ask for it.
struct ObjectKind {
  std::vector<Topic> topics;  ///< The questions that need it.
  std::string name;
  std::string plural;
  std::string group;  ///< Empty for the core group.
  std::vector<std::string> versions{"v1"};
  bool namespaced = true;
  /// Many clusters lack it or forbid listing it, and the answer is usually complete without it.
  bool optional = true;
  IfForbidden if_forbidden = IfForbidden::note;
  std::string selector;  ///< A field selector; empty for all.
  /// For a layer's kind: reads one object into the layer's own type.
  std::any (*read)(Value object) = nullptr;

  /// As kubectl takes it: `jobs.batch`.
  [[nodiscard]] std::string in_full() const { return group.empty() ? plural : plural + "." + group; }
};

/// `batch` of `batch/v1`; empty for the core group.
inline std::string_view group_of(Value api_version) {
  const std::string_view text = api_version.text();
  return text.substr(0, text.find('/') == std::string_view::npos ? 0 : text.find('/'));
}

}  // namespace gpuacct::kubernetes
